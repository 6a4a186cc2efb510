import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { claudeCode } from "../../../drivers/claude-code/index.ts";
import { scripting } from "../../../drivers/claude-code/scripting.ts";
import { Playbook } from "../../../src/testing/conformance/play.ts";
import { Run } from "../../../src/testing/conformance/run.ts";
import { startScriptedModel } from "../../../src/testing/index.ts";
import { answerAside } from "../../../src/testing/scripting.ts";
import { scratchDir, startDrover } from "../../support/drover.ts";

export const { exec, background, write, subagent } = scripting.calls;

/** The real CLI on a project of its own, with one thread. `intercept` may answer in place of the plays. */
export async function startClaude({ files = {}, workspace = {}, intercept = (_) => undefined, ...fields } = {}) {
  const directory = await scratchDir();
  const put = async (name, content = "") => {
    await mkdir(dirname(join(directory, name)), { recursive: true });
    await writeFile(join(directory, name), typeof content === "string" ? content : JSON.stringify(content));
  };
  for (const [name, content] of Object.entries(files)) await put(name, content);

  const plays = new Playbook();
  const model = await startScriptedModel({
    routes: scripting.routes,
    script: (request) => intercept(request) ?? answerAside(scripting, request, "SUMMARY") ?? plays.reply(request),
  });
  onTestFinished(() => model.close());
  // A standby would start a second process for every test.
  const drover = await startDrover({ drivers: [{ ...claudeCode, standby: undefined }] });
  const agent = await drover.createAgent({
    ...scripting.agent(model.url),
    apiKey: "sk-ant-made-up",
    approvals: "allow",
    workspace: { directory, ...workspace },
    ...fields,
  });
  const thread = await agent.createThread();
  const play = (...steps) => plays.add(steps);
  const start = async ({ prompt }, { on = thread, ...options } = {}) => new Run(await on.prompt(prompt, options));

  return {
    drover,
    agent,
    thread,
    model,
    put,
    play,
    start,
    exists: (name) => existsSync(join(directory, name)),
    /** Runs a turn to completion. */
    async turn(steps = [], options = {}) {
      const script = play(...steps);
      const run = await start(script, options);
      return Object.assign(run, { play: script, result: await run.ends("completed") });
    },
  };
}

export const waitFor = (name) => `until test -e ${name}; do sleep 0.02; done`;
