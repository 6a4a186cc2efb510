import type { EventOf } from "../port/events.ts";
import type { DecisionRow } from "../store/tables.ts";

type DecisionEvent = EventOf<"tool_approval_request" | "user_input_request">;

const APPROVAL_OPTIONS: EventOf<"tool_approval_request">["options"] = [
  { id: "allow_once", name: "Allow once" },
  { id: "allow_thread", name: "Allow for this thread" },
  { id: "reject", name: "Reject" },
];

/** The card that shows a decision as it stands. */
export function decisionEvent({ id, status, request, expiresAt, resolution }: DecisionRow): DecisionEvent {
  const { decidedAt: _, ...settled } = resolution ?? {};
  const asked =
    request.kind === "approval"
      ? { type: "tool_approval_request", ...request.call, options: APPROVAL_OPTIONS }
      : { type: "user_input_request", ...request.card };
  return { ...asked, decisionId: id, status, ...(status === "pending" ? { expiresAt } : settled) } as DecisionEvent;
}
