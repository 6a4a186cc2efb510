import { type ElicitationResult, elicit } from "agent-drover/driver";
import type { ElicitationRequest } from "../wire.ts";
import type { ClientRequest } from "./action.ts";

/** Answers `elicitation/create` with a card of questions. */
export async function createElicitation(
  { session, sessionId, signal }: ClientRequest,
  request: ElicitationRequest,
): Promise<ElicitationResult> {
  const call = session.calls.get(request.toolCallId ?? "");
  const turn = (call ?? session.originOf(sessionId, true))?.turn;
  if (!turn) return { action: "cancel" };
  if (call) session.calls.start(call);
  return elicit(turn, { ...request, toolCallId: call?.startedAs && call.id }, { signal });
}
