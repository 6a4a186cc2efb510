import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { scratchDir } from "../support/drover.ts";

async function configFile(content, name = "drover.json") {
  const directory = await scratchDir();
  await writeFile(join(directory, name), content);
  return { directory, config: join(directory, name) };
}

test("a flag beats a variable, which beats the file", async () => {
  const { config } = await configFile(JSON.stringify({ port: 1, drainSeconds: 1, retentionDays: 1 }));
  const env = { DROVER_CONFIG: config, DROVER_PORT: "2", DROVER_DRAIN_SECONDS: "2", DROVER_RETENTION_DAYS: "" };
  expect(await loadConfig({ port: "3" }, env)).toMatchObject({ port: 3, drainSeconds: 2, retentionDays: 1 });
});

test("a file as people type it means the same as a clean one", async () => {
  const typed = '\uFEFF{\r\n  // Ours.\r\n  "port": " 80 ",\r\n  "data": "mes données",\r\n  "cache": "~/c",\r\n}\r\n';
  const { config, directory } = await configFile(typed, "drover é.json");
  const env = { DROVER_TOKEN: "secret\r\n", DROVER_DEMO: "Yes", DROVER_CORS_ORIGINS: "http://a, http://b," };
  expect(await loadConfig({ config }, env)).toMatchObject({
    port: 80,
    data: join(directory, "mes données"),
    cache: join(homedir(), "c"),
    token: "secret",
    demo: true,
    corsOrigins: ["http://a", "http://b"],
  });
});

test("a module brings functions, and names an ACP agent as a runtime", async () => {
  const module = `export default { guards: { short: () => true }, runtimes: [{ runtime: "mine", command: "my-agent" }] };`;
  const { drivers, options } = await loadConfig(await configFile(module, "drover.config.mjs"), {});
  expect(drivers.map(({ runtime }) => runtime)).toEqual(["mine"]);
  expect(options.guards.short).toBeTypeOf("function");
});

test.each([
  ['{"prot": 80}', /Unrecognized key: "prot"/],
  ['{"port": 70000}', /port in .* must be a number from 0 to 65535/],
  ['{\n"port": 80\n"host": "a"}', /CommaExpected on line 3, column 1/],
  ['{"tools": [{}]}', /tools\[0\]: must be a tool/],
  ['{"token": 1234}', /token in .* must be text, but is a number/],
  ['{"processes": {"idleMs": 3000000000}}', /processes.idleMs: Too big/],
  ["[]", /must hold one object/],
])("a wrong file is refused with the cause: %j", async (content, message) => {
  await expect(loadConfig(await configFile(content), {})).rejects.toMatchObject({
    code: "invalid_config",
    message: expect.stringMatching(message),
  });
});

test("a wrong variable or flag is named as it was written", async () => {
  await expect(loadConfig({}, { DROVER_DEMO: "maybe" })).rejects.toThrow(
    'DROVER_DEMO must be true or false, but is "maybe".',
  );
  await expect(loadConfig({ drainSeconds: "-1" }, {})).rejects.toThrow("--drain-seconds must be a whole number");
});
