import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { scripting } from "../../../drivers/codex/scripting.ts";
import { createDrover } from "../../../src/index.ts";
import { Playbook } from "../../../src/testing/conformance/play.ts";
import { startScriptedModel } from "../../../src/testing/index.ts";
import { collect } from "../../support/drover.ts";

export const { calls } = scripting;

/** One Drover and one scripted model for a file of tests with the real CLI. */
export function useCodex(options = {}) {
  const playbook = new Playbook();
  const rig = {
    drover: undefined,
    model: undefined,
    /** Set to answer the requests that carry no cue, such as a goal's. */
    uncued: undefined,
    play: (...steps) => playbook.add(steps),

    /** An agent in a project of its own, which holds `files`. */
    async agent({ files = {}, workspace, ...fields } = {}) {
      const directory = await mkdtemp(join(root, "project-"));
      for (const [name, content] of Object.entries(files)) {
        await mkdir(dirname(join(directory, name)), { recursive: true });
        await writeFile(join(directory, name), content);
      }
      const base = { ...scripting.agent(rig.model.url), apiKey: "sk-scripted", approvals: "allow" };
      const agent = await rig.drover.createAgent({ ...base, workspace: { directory, ...workspace }, ...fields });
      return { ...agent, directory };
    },

    /** Runs a turn to its end. */
    async run(thread, play, turnOptions) {
      return finish(await thread.prompt(play.prompt, turnOptions));
    },
  };

  let root: string;
  beforeAll(async () => {
    root = await realpath(await mkdtemp(join(tmpdir(), "drover-codex-")));
    const script = (request) =>
      scripting.summarize(request, "A summary.") ?? rig.uncued?.(request) ?? playbook.reply(request);
    rig.model = await startScriptedModel({ script, routes: options.routes });
    rig.drover = await createDrover({ dataDir: join(root, "data"), standby: false, installMissing: false, ...options });
  });
  afterAll(async () => {
    await rig.drover.close();
    await rig.model.close();
    await rm(root, { recursive: true, force: true });
  });
  return rig;
}

export async function finish(turn) {
  const events = await collect(turn);
  return { ...(await turn.result()), events, ofType: (type) => events.filter((event) => event.type === type) };
}
