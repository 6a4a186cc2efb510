import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { scripting as toyScripting } from "../../examples/driver/scripting.mjs";
import { demoScriptings } from "../../src/builtin-drivers.ts";
import { Playbook } from "../../src/testing/conformance/play.ts";
import { ProjectFile } from "../../src/testing/conformance/project-file.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { answerAside } from "../../src/testing/scripting.ts";
import { firstEvent, scratchDir } from "../support/drover.ts";
import { serve } from "../support/serve.ts";

const TOY_CONFIG = fileURLToPath(new URL("../../examples/driver/drover.config.mjs", import.meta.url));
const { loop: _, ...vendors } = demoScriptings;
const scriptings = Object.values({ ...vendors, toy: toyScripting });

test("a killed service leaves no command running, and every runtime's next turn remembers the cut one", async () => {
  const args = ["--data", await scratchDir(), "--config", TOY_CONFIG];
  const first = await serve(args);
  const cuts = await Promise.all(scriptings.map((scripting) => startEndlessTurn(first.drover, scripting)));
  await first.stop("SIGKILL");
  await Promise.all(cuts.map(({ pulse }) => pulse.stopsPulsing()));

  const { drover } = await serve(args);
  for (const { runtime, turn, plays, prompt } of cuts) {
    const cut = await (await drover.getTurn(turn.id)).result();
    expect(cut, runtime).toMatchObject({ status: "interrupted", text: "Starting." });
    const play = plays.add(["Back again."]);
    const next = await (await (await drover.getThread(turn.threadId)).prompt(play.prompt)).result();
    expect(next, runtime).toMatchObject({ status: "completed", text: "Back again." });
    expect(play.last.text, runtime).toContain(prompt);
  }
});

async function startEndlessTurn(drover, scripting) {
  const [directory, plays] = [await scratchDir(), new Playbook()];
  const script = (request) => answerAside(scripting, request, "") ?? plays.reply(request);
  const model = await startScriptedModel({ script, routes: scripting.routes });
  onTestFinished(() => model.close());
  const fields = { ...scripting.agent(model.url), apiKey: "made-up", approvals: "allow", workspace: { directory } };
  const thread = await (await drover.createAgent(fields)).createThread();
  const pulse = new ProjectFile("pulse", { directory, root: "/workspace" });
  const { prompt } = plays.add([{ text: "Starting.", toolCalls: [scripting.calls.exec(pulse.pulseCommand)] }]);
  const turn = await thread.prompt(prompt);
  await Promise.all([pulse.appears(), firstEvent(turn, "tool_call_start")]);
  return { runtime: fields.runtime, turn, plays, prompt, pulse };
}
