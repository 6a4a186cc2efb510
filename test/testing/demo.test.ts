import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { demoScriptings } from "../../src/builtin-drivers.ts";
import { demoScript, startScriptedModel } from "../../src/testing/index.ts";
import { scratchDir, startDrover } from "../support/drover.ts";

test.each(Object.entries(demoScriptings))("the demo of %s creates its file, then edits it", async (_, scripting) => {
  await using model = await startScriptedModel({ script: demoScript(scripting), routes: scripting.routes });
  const directory = await scratchDir();
  const drover = await startDrover({ standby: false });
  const fields = { ...scripting.agent(model.url), apiKey: "made-up", approvals: "allow", workspace: { directory } };
  const thread = await (await drover.createAgent(fields)).createThread();

  for (const turns of [1, 2]) {
    const { status, text } = await (await thread.prompt("Hello")).result();
    expect([status, text]).toEqual(["completed", expect.stringContaining("scripted demo")]);
    const lines = (await readFile(join(directory, "DROVER_DEMO.md"), "utf8")).trimEnd().split("\n");
    expect(lines).toEqual(["# Drover demo", ...Array(turns).fill(expect.stringContaining("A demo turn ran"))]);
  }
});
