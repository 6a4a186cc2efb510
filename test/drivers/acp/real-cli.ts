import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { createDrover } from "../../../src/index.ts";
import { Playbook } from "../../../src/testing/conformance/play.ts";
import { Run } from "../../../src/testing/conformance/run.ts";
import { startScriptedModel } from "../../../src/testing/index.ts";
import { type AgentScripting, answerAside } from "../../../src/testing/scripting.ts";

/** One Drover and one scripted model for a file of tests with a real CLI. */
export function useRealCli(scripting: AgentScripting) {
  const playbook = new Playbook();
  let root: string;
  const rig = {
    drover: undefined,
    model: undefined,
    play: (...steps) => playbook.add(steps),

    /** An agent in a project of its own, which holds `files`, and its first thread. */
    async open({ files = {}, workspace, ...fields } = {}) {
      const directory = await mkdtemp(join(root, "project-"));
      for (const [name, content] of Object.entries(files)) {
        await mkdir(dirname(join(directory, name)), { recursive: true });
        await writeFile(join(directory, name), content);
      }
      const base = { ...scripting.agent(rig.model.url), apiKey: "made-up-key", approvals: "allow" };
      const agent = await rig.drover.createAgent({ ...base, workspace: { directory, ...workspace }, ...fields });
      const file = (name: string) => readFile(join(directory, name), "utf8").catch(() => undefined);
      return { agent, thread: await agent.createThread(), directory, file };
    },

    start: async (thread, play, prompt = play.prompt) => new Run(await thread.prompt(prompt)),

    async complete(thread, play, prompt?) {
      const run = await rig.start(thread, play, prompt);
      await run.ends("completed");
      return run;
    },
  };

  beforeAll(async () => {
    root = await realpath(await mkdtemp(join(tmpdir(), "drover-test-")));
    const script = (request) => answerAside(scripting, request, "A summary.") ?? playbook.reply(request);
    rig.model = await startScriptedModel({ script, routes: scripting.routes });
    rig.drover = await createDrover({ dataDir: join(root, "data"), standby: false, installMissing: false });
  });
  afterAll(async () => {
    await rig.drover?.close();
    await rig.model?.close();
    await rm(root, { recursive: true, force: true });
  });
  return rig;
}

/** The inputs of the calls that the host was asked about, whoever answered. */
export function asked(run: Run) {
  return [...new Map(run.all("tool_approval_request").map((card) => [card.decisionId, card.input])).values()];
}
