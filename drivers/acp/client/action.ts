import { randomUUID } from "node:crypto";
import { RpcError } from "agent-drover/driver";
import type { AcpSession } from "../session.ts";
import type { OpenCall } from "../tool-calls.ts";
import { fields, stringField } from "../translate/content.ts";
import { viewTool } from "../translate/tool-view.ts";
import { ErrorCodes, type ToolCall } from "../wire.ts";

/** Something that the agent has the client do for it. */
export interface Action {
  readonly call: OpenCall;
  /** Ends the call, unless it is the agent's own to end. */
  finish(patch: Omit<ToolCall, "toolCallId">): void;
}

export interface ClientRequest {
  readonly session: AcpSession;
  /** The session's own, or a sub-agent's. */
  readonly sessionId: unknown;
  readonly signal: AbortSignal;
}

/**
 * Clears a write or a command before the client carries it out. The agent's approved call for the same thing covers it,
 * once. Otherwise the host is asked, under the agent's call if there is one, so that it appears once in the stream.
 * `target` is the path or the command line, as the agent's call would name it.
 */
export async function clearAction(
  request: ClientRequest,
  described: Omit<ToolCall, "toolCallId">,
  target: string,
): Promise<Action> {
  const { session, sessionId, signal } = request;
  const { calls, thread } = session;
  const native: ToolCall = { ...described, toolCallId: `client-${randomUUID()}`, status: "in_progress" };
  const shown = viewTool(native, { root: thread.agent.workspace.root });
  const matching = calls.all().filter((call) => !call.turn.ended && !call.observed && covers(call, native, target));
  const agents = matching.find(({ granted }) => granted) ?? matching[0];
  const origin = agents ?? session.originOf(sessionId, true);
  if (!origin || origin.turn.signal.aborted) throw new RpcError(ErrorCodes.refused, "No turn is running.");

  const call = agents ?? calls.add(native, origin);
  const finish: Action["finish"] = (patch) => calls.update({ ...patch, toolCallId: native.toolCallId });
  const { granted } = call;
  call.granted = false;
  const outcome = granted ? undefined : await calls.approve(call, signal, shown);
  if (!outcome || outcome.status === "approved") return { call, finish };
  finish({ status: "failed" });
  throw new RpcError(ErrorCodes.refused, `The user did not allow this. ${outcome.reason ?? ""}`.trim());
}

function covers({ native, view }: OpenCall, action: ToolCall, target: string): boolean {
  if (native.kind !== action.kind || native.toolCallId.startsWith("client-")) return false;
  const field = action.kind === "execute" ? "command" : "path";
  const changes = fields(view.input, ["changes"]).flat();
  const targets = [view.input, ...changes].flatMap((each) => stringField(each, field) ?? []);
  // A call that names no target was shown by its title alone.
  return targets.length === 0 || targets.includes(target);
}
