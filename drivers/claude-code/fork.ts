import type { ThreadForker } from "agent-drover/driver";
import type { Settings } from "./settings.ts";
import { State } from "./state.ts";

/** The CLI copies a session only as it runs a turn, so the fork's state says what its first turn is to copy. */
export const fork: ThreadForker<Settings> = {
  async fork({ source, anchor }): Promise<State> {
    const state = State.parse(source.state);
    return { forkOf: state.sessionId ?? state.forkOf, anchor: anchor ?? state.anchor, goalSet: state.goalSet };
  },
};
