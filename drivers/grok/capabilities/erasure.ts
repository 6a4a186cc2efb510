import { posix } from "node:path";
import { directoriesIn, removeAll, type SessionEraser } from "agent-drover/driver";
import { z } from "zod";
import { stateOf } from "../../acp/index.ts";
import { grokHome } from "../home.ts";
import type { GrokSettings } from "../settings.ts";

/** Every prompt of every session, for the arrow keys of Grok's own interface. */
const PROMPT_HISTORY = "prompt_history.jsonl";

/** Grok 1.0.41 has a directory for each session, below one for each working directory. */
export const erasure: SessionEraser<GrokSettings> = {
  // The id is the agent's word, and becomes a path.
  sessionsOf: (state) => [z.uuid().safeParse(stateOf({ state }).sessionId).data ?? []].flat(),

  async erase(agent, sessions): Promise<void> {
    const { workspace } = agent;
    const root = posix.join(grokHome(agent), "sessions");
    for (const project of await directoriesIn(workspace, root)) {
      const directory = posix.join(root, project);
      const doomed = new Set(sessions);
      // A sub-agent's session lies beside its parent's.
      for (const id of doomed) {
        for (const child of await directoriesIn(workspace, posix.join(directory, id, "subagents"))) doomed.add(child);
      }
      await removeAll(workspace, directory, [...doomed, PROMPT_HISTORY]);
    }
  },
};
