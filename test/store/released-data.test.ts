import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { startScriptedModel } from "agent-drover/testing";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratchDir, startDrover } from "../support/drover.ts";

const fixtures = fileURLToPath(new URL("fixtures/", import.meta.url));
const versions = readdirSync(fixtures).flatMap((name) => /^(.*)\.tar\.gz$/.exec(name)?.[1] ?? []);

test.for(versions)("a data directory of version %s opens whole, and its thread goes on", async (version) => {
  const dataDir = await scratchDir();
  await execa("tar", ["-xpzf", `${fixtures}${version}.tar.gz`, "-C", dataDir]);
  const expected = JSON.parse(readFileSync(`${fixtures}${version}.json`, "utf8"));
  const drover = await startDrover({ dataDir });

  const turn = await drover.getTurn(expected.turn.id);
  expect([await turn.read(), await turn.diff()]).toMatchObject([expected.turn, expected.diff]);
  const [thread, fork] = (await drover.listThreads({ owner: "acme" })).items;
  expect([thread, fork]).toMatchObject([{ metadata: { channel: 7 } }, { forkedFrom: { threadId: thread.id } }]);
  expect(await drover.usage({ owner: "acme" })).toMatchObject([{ turns: 1 }]);
  expect((await drover.listDecisions()).items).toMatchObject([{ status: "approved" }]);
  expect((await drover.call("listWebhooks", {})).items).toHaveLength(1);

  await using model = await startScriptedModel({
    apiKey: "a-made-up-key",
    script: ({ text }) => ({ text: String(text.includes("marzipan")) }),
  });
  const agent = await (await drover.getAgent(thread.agentId)).update({ baseUrl: `${model.url}/v1` });
  expect(await (await thread.prompt("Which word?")).result()).toMatchObject({ text: "true", notices: [] });
  expect(await (await drover.getWorkspace(agent.workspaceId)).readText("word.txt")).toBe("marzipan\n");
});
