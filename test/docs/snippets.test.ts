import { mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { scratchDir } from "../support/drover.ts";
import { SERVICE_ENV } from "../support/serve.ts";
import { read, root, snippets } from "./manual.ts";

/** A user's project, with the built package installed. */
async function project(files) {
  const directory = await scratchDir();
  await mkdir(join(directory, "node_modules"));
  await symlink(root, join(directory, "node_modules/agent-drover"));
  for (const name of ["zod", "vitest", "@types"])
    await symlink(join(root, "node_modules", name), join(directory, "node_modules", name));
  for (const [name, content] of Object.entries({ "package.json": '{ "type": "module" }', ...files }))
    await writeFile(join(directory, name), content);
  return directory;
}

test("every snippet of code fits the package's types", async () => {
  const programs = snippets
    .filter(({ language }) => /^[jt]sx?$/.test(language))
    // The blank lines make the compiler's line numbers the page's.
    .map(({ page, line, code }) => [`${page.replaceAll("/", "-")}-${line}.ts`, "\n".repeat(line) + code]);
  expect(programs.length).toBeGreaterThan(40);
  const compilerOptions = { module: "nodenext", lib: ["esnext"], types: ["node"], strict: true, skipLibCheck: true };
  const cwd = await project({
    ...Object.fromEntries(programs),
    "not-installed.d.ts": 'declare module "@ai-sdk/anthropic";',
    "tsconfig.json": JSON.stringify({ compilerOptions, include: ["*.ts", join(root, "test/docs/given.ts")] }),
  });
  const { all } = await execa("tsc", ["--noEmit"], {
    cwd,
    preferLocal: true,
    localDir: root,
    all: true,
    reject: false,
  });
  expect(all).toBe("");
});

test("every sample of a config file loads", async () => {
  const samples = snippets.filter(({ language, code }) => language === "json" || code.includes("export default"));
  expect(samples.length).toBeGreaterThan(1);
  for (const { language, code } of samples) {
    const [name, prelude] =
      language === "json" ? ["drover.json", ""] : ["drover.mjs", "const findOrder = { run() {} };"];
    const config = join(await project({ [name]: prelude + code }), name);
    expect((await loadConfig({ config }, {})).drivers).toHaveLength(1);
  }
  const { options } = await loadConfig({ config: join(root, "docker/kubernetes/drover.json") }, {});
  expect(options.kubernetes).toBeDefined();
});

test("the README's program runs as it stands, but for the model's address", async () => {
  const [, program] = /```js\n(.*?)```/s.exec(read("README.md"));
  const cwd = await project({
    "program.js": `import { startScriptedModel } from "agent-drover/testing";
      const fix = { toolCalls: [{ name: "Bash", input: { command: "touch fixed" } }] };
      const model = await startScriptedModel({ script: ({ toolResults }) => (toolResults.length ? { text: "Fixed." } : fix) });
      ${program.replace('runtime: "codex"', 'runtime: "claude-code", baseUrl: model.url')}
      await model.close();`,
  });
  await mkdir(join(cwd, "repo"));
  const env = { ...SERVICE_ENV, XDG_CACHE_HOME: join(SERVICE_ENV.DROVER_CACHE, ".."), API_KEY: "made-up" };
  const run = execa({ cwd, env, extendEnv: false });
  expect((await run`${process.execPath} program.js`).stdout).toBe("Fixed.");
  expect((await run`ls repo`).stdout).toBe("fixed");
});
