import {
  abortable,
  askPlanApproval,
  Failure,
  type JsonObject,
  messageOf,
  type Steering,
  type TurnResult,
  withDeadline,
} from "agent-drover/driver";
import { literal } from "./input.ts";
import type { NativeTurn } from "./native-turn.ts";
import type { Turn } from "./turn.ts";
import type { UserInput } from "./wire.ts";

/** Well inside the time that the host gives a driver to stop. */
const STOP_MS = 5000;
/** Codex goes on with an active goal at once, unless it has decided not to. */
const GOAL_CONTINUES_MS = 3000;

export interface ConversationOptions {
  /** Starts the first native turn. Absent: Codex has started it. */
  begin?(): Promise<unknown>;
  readonly steering?: Steering;
  readonly outputSchema?: JsonObject;
}

/** Takes a turn through all its native turns. However it ends, it leaves nothing running unseen. */
export async function converse(turn: Turn, options: ConversationOptions = {}): Promise<TurnResult> {
  const { session } = turn;
  const { steering } = options;
  steering?.open(async (steer) => void (await turn.steer(steer)));
  try {
    const stopReason = await follow(turn, options);
    if (stopReason === "interrupted") await stop(turn);
    return { stopReason, anchor: turn.anchor };
  } catch (error) {
    await stop(turn);
    if (turn.interrupted) return { stopReason: "interrupted", anchor: turn.anchor };
    throw error;
  } finally {
    session.turn = undefined;
    turn.end();
    await Promise.all([steering?.close(), session.save()]);
  }
}

async function follow(turn: Turn, { begin, outputSchema }: ConversationOptions): Promise<TurnResult["stopReason"]> {
  for (let native = await turn.next(begin); ; ) {
    const { stopReason, failure } = await abortable(native.ended, turn.signal);
    if (failure) throw failure;
    if (stopReason === "interrupted") return stopReason;
    const input = await followUp(turn, native);
    // Codex may have started one of its own while a person decided.
    if (!input && !turn.goesOn) return stopReason;
    native = await turn.next(input && (() => turn.session.startNativeTurn(input, outputSchema)));
  }
}

/** The input for another native turn, if one is due and Codex does not go on by itself. */
async function followUp(turn: Turn, last: NativeTurn): Promise<UserInput[] | undefined> {
  const { session } = turn;
  if (session.pursuesGoal && !session.planMode) await turn.linger(GOAL_CONTINUES_MS);
  if (turn.goesOn) return undefined;
  await session.pauseGoal();
  const answers = await abortable(turn.questions.leftOver(), turn.signal);
  if (answers) return literal(answers);
  if (turn.goesOn) return undefined;
  // A steer that comes in the last moment goes into the history, and gets no reply.
  if (last.owesReply) return [];
  return last.proposedPlan && session.planMode ? reviewPlan(turn, last.proposedPlan.text) : undefined;
}

/** Codex ends its turn with the plan and asks nothing, so the question is ours. */
async function reviewPlan({ outlet, session, signal }: Turn, plan: string): Promise<UserInput[] | undefined> {
  const { approved, feedback } = await askPlanApproval(outlet, { plan }, { signal });
  signal.throwIfAborted();
  if (!approved) return feedback ? literal(feedback) : undefined;
  session.planMode = false;
  outlet.emit({ type: "mode_update", planMode: false });
  return literal("The plan is approved. Carry it out.");
}

async function stop(turn: Turn): Promise<void> {
  const { session } = turn;
  try {
    await withDeadline(turn.stop(), STOP_MS, () => new Failure("runtime_stalled", "Codex did not confirm it."));
  } catch (error) {
    if (!session.thread.loaded) return;
    // The process has other threads' turns to finish. It gets no new ones, and its end takes this turn's work with it.
    session.context.agent.log.warn({ error: messageOf(error) }, "Could not stop a Codex turn");
    session.thread.server.scope.retire();
    turn.abandon();
  }
}
