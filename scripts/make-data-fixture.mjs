/** Writes a small data directory with today's build, for every later version to open. Run it once for each release. */

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createDrover } from "agent-drover";
import { startScriptedModel } from "agent-drover/testing";
import { execa } from "execa";
import manifest from "../package.json" with { type: "json" };

const fixture = fileURLToPath(new URL(`../test/store/fixtures/${manifest.version}`, import.meta.url));
const dataDir = await mkdtemp(join(tmpdir(), "drover-fixture-"));
const write = { name: "exec", input: { command: "echo marzipan > word.txt" } };
const model = await startScriptedModel({
  script: ({ toolResults }) => (toolResults.length > 0 ? { text: "Written." } : { toolCalls: [write] }),
});

const drover = await createDrover({ dataDir });
const fields = { runtime: "loop", model: "scripted", baseUrl: `${model.url}/v1`, apiKey: "a-made-up-key" };
const agent = await drover.createAgent({ ...fields, owner: "acme", externalId: "agent", approvals: "allow" });
const thread = await agent.createThread({ externalId: "thread", metadata: { channel: 7 } });
const turn = await (await thread.prompt("Write the word down.", { actor: "ada" })).result();
const diff = await (await drover.getTurn(turn.id)).diff();
await thread.fork({ externalId: "fork" });
await drover.createWebhook({ url: "http://127.0.0.1:1/", owner: "nobody" });
await Promise.all([drover.close(), model.close()]);

await writeFile(`${fixture}.json`, `${JSON.stringify({ turn, diff }, null, 2)}\n`);
await execa("tar", ["--numeric-owner", "-czf", `${fixture}.tar.gz`, "-C", dataDir, "."]);
await rm(dataDir, { recursive: true });
