/** Installs the committed package into empty folders, from its tarball and from a git URL, and uses it as a user would. */

import assert from "node:assert/strict";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { execa } from "execa";

const PROGRAM = `import { createDrover, type StoredEvent } from "agent-drover";
import { connect } from "agent-drover/client";
import type { Driver } from "agent-drover/driver";
import { LoopAgent } from "agent-drover/loop";
import { startScriptedModel } from "agent-drover/testing";

const model = await startScriptedModel({ script: () => ({ text: "It works." }) });
const drover = await createDrover({ dataDir: "data", drivers: [] satisfies Driver[] });
const agent = await drover.createAgent({ runtime: "codex", apiKey: "made-up", baseUrl: model.url + "/v1" });
const turn = await (await agent.createThread()).prompt("Hello");
const events: StoredEvent[] = [];
for await (const event of turn) events.push(event);
// @ts-expect-error Only a delta has this field.
events[0].delta;
console.log((await turn.result()).text, typeof connect, typeof LoopAgent);
await Promise.all([drover.close(), model.close()]);
`;

const root = fileURLToPath(new URL("..", import.meta.url));
const scratch = await mkdtemp(join(tmpdir(), "drover-package-"));
const { allowScripts } = JSON.parse(await readFile(join(root, "package.json"), "utf8"));

try {
  const { stdout } = await execa("npm", ["pack", "--json", "--pack-destination", scratch], { cwd: root });
  const sources = { tarball: join(scratch, JSON.parse(stdout)[0].filename), git: `git+${pathToFileURL(root)}` };
  await Promise.all(Object.entries(sources).map(([name, source]) => check(name, source)));
} finally {
  await rm(scratch, { recursive: true, force: true });
}

async function check(name, source) {
  const cwd = join(scratch, name);
  const run = execa({ cwd, preferLocal: true, localDir: cwd, stdin: "ignore" });
  await mkdir(join(cwd, "project"), { recursive: true });
  await writeFile(join(cwd, "package.json"), JSON.stringify({ type: "module", allowScripts }));
  await writeFile(join(cwd, "program.ts"), PROGRAM);
  await run`npm install --no-audit --no-fund ${source} typescript @types/node@20`;

  await run`drover setup codex --yes`;
  const turn = await run`drover run codex Hello --demo --dir project --data data --approvals allow --json`;
  assert.equal(JSON.parse(turn.stdout.split("\n").at(-1)).status, "completed");
  await run`tsc program.ts --strict --skipLibCheck --module nodenext --target es2022 --types node`;
  assert.equal((await run`node program.js`).stdout, "It works. function function");
  console.log(`Installed from ${name}, the package ran a turn through its command and through the library.`);
}
