import { setTimeout } from "node:timers/promises";
import type { RequestPermissionResponse } from "@agentclientprotocol/sdk";
import { type ApprovalOutcome, JsonObject } from "agent-drover/driver";
import type { AcpSession } from "../session.ts";
import type { Origin } from "../tool-calls.ts";
import type { PermissionRequest } from "../wire.ts";
import type { ClientRequest } from "./action.ts";

/** A request can overtake the update that describes its call. */
const DESCRIPTION_WAIT_MS = 300;
const CANCELLED: RequestPermissionResponse = { outcome: { outcome: "cancelled" } };

/** Answers `session/request_permission`. No "always" option is ever chosen: the host keeps the grants. */
export async function requestPermission(
  { session, sessionId, signal }: ClientRequest,
  request: PermissionRequest,
): Promise<RequestPermissionResponse> {
  const { calls, connection } = session;
  const { toolCallId } = request.toolCall;
  const origin = calls.wasStopped(toolCallId)
    ? undefined
    : (calls.get(toolCallId) ?? session.originOf(sessionId, true));
  if (!origin || origin.turn.signal.aborted || !optionOf(request, "allow_once")) return CANCELLED;

  const outcome = await decide(session, request, origin, signal);
  if (outcome.status === "approved") return optionOf(request, "allow_once") ?? CANCELLED;
  // A rejection lets the agent go on. `cancelled` tells it that the turn is over.
  const standard = (!origin.turn.signal.aborted && optionOf(request, "reject_once")) || CANCELLED;
  return connection.extension.refusal?.(standard, outcome) ?? standard;
}

async function decide(
  session: AcpSession,
  request: PermissionRequest,
  origin: Origin,
  signal: AbortSignal,
): Promise<ApprovalOutcome> {
  const { calls, connection } = session;
  const { status: _, ...described } = request.toolCall;
  // A request may repeat only a part of the input.
  const inputs = [calls.get(described.toolCallId)?.native.rawInput, described.rawInput].map(
    (raw) => JsonObject.safeParse(raw).data,
  );
  const rawInput = inputs.every(Boolean) ? Object.assign({}, ...inputs) : described.rawInput;
  const call = calls.add({ ...described, rawInput, _meta: { ...request._meta, ...described._meta } }, origin);
  if (!call.native.title && !call.native.kind) await setTimeout(DESCRIPTION_WAIT_MS);
  call.outcome = call.view.hidden ? { status: "approved" } : connection.extension.rule?.(call.view, session);
  calls.start(call);
  const outcome = call.outcome ?? (await calls.approve(call, signal));
  call.granted = outcome.status === "approved" && !call.view.hidden;
  return outcome;
}

function optionOf({ options }: PermissionRequest, kind: string): RequestPermissionResponse | undefined {
  const option = options.find((each) => each.kind === kind);
  return option && { outcome: { outcome: "selected", optionId: option.optionId } };
}
