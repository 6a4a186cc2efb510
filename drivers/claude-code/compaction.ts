import { type Compactor, Failure, type TurnResult } from "agent-drover/driver";
import { commandMessage } from "./messages.ts";
import { openSession } from "./open.ts";
import type { Settings } from "./settings.ts";
import { Turn } from "./turn.ts";

export const compaction: Compactor<Settings> = {
  async compact(input): Promise<TurnResult> {
    const { thread, signal } = input;
    using lease = await openSession(thread, { signal });
    const session = lease.client;
    using turn = new Turn(thread, input);
    await session.prepare(turn);
    signal.throwIfAborted();
    await session.supervise(turn, signal, session.turns.send(turn, commandMessage({ name: "compact" })));
    const result = turn.result();
    // A command's result says success whatever became of it.
    if (turn.translator.compacted) return result;
    signal.throwIfAborted();
    throw turn.fault ?? new Failure("runtime_error", turn.translator.lastText ?? "Claude Code did not compact.");
  },
};
