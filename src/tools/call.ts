import { abortable, onAbort } from "../port/abort.ts";
import type { TurnChannel } from "../port/context.ts";
import type { ApprovalOutcome } from "../port/decisions.ts";
import type { Logger } from "../port/log.ts";
import type { MountedCall, ToolReply } from "../port/tool-mount.ts";
import type { OutputLimit } from "../turn/output-limit.ts";
import { CANCELLED, prepareToolCall, type ToolOutcome } from "./execute.ts";
import type { ToolIdentity } from "./identity.ts";
import type { Offer } from "./offer.ts";

/** The running turn, as a tool call needs it. */
export interface ActiveTurn extends TurnChannel {
  identity(): ToolIdentity;
  /** Aborts when the turn ends, for any reason. */
  readonly signal: AbortSignal;
  /** While it is on, a tool that does more than read needs approval, whatever its policy. */
  readonly planMode?: boolean;
}

export interface CallOptions {
  readonly turn: ActiveTurn;
  /** Absent: the agent has no tool of that name. */
  readonly offer?: Offer;
  /** Any of these cancels the call. */
  readonly signals: readonly AbortSignal[];
  readonly approved?: boolean;
  readonly outputLimit: OutputLimit;
  readonly log: Logger;
}

type Ending = Omit<ToolOutcome, "status"> & { readonly status: ToolOutcome["status"] | "rejected" };

/** The way of one call: its start event, validation, policy, approval, the run, and its end event. */
export async function callTool(requested: MountedCall, options: CallOptions): Promise<ToolReply> {
  const { turn, offer, log } = options;
  const { toolCallId, input } = requested;
  const toolName = offer?.tool.name ?? requested.toolName;
  const stop = new AbortController();
  let ending: Ending | undefined;
  const end = (reached: Ending): Ending => {
    const { status, result, error } = reached;
    if (!ending) turn.emit({ type: "tool_call_end", toolCallId, toolName, status, result, error });
    ending ??= reached;
    return ending;
  };
  // At once, or a turn that is ending would take the call for one that runs on in the background.
  const cancel = (): void => {
    stop.abort();
    end(CANCELLED);
  };

  turn.emit({ type: "tool_call_start", toolCallId, toolName, input });
  const listeners = [turn.signal, ...options.signals].map((signal) => onAbort(signal, cancel));
  const { status, text, fault } = end(await settle({ toolCallId, toolName, input }, stop.signal, options));
  for (const listener of listeners) listener[Symbol.dispose]();
  if (fault && fault !== "invalid_input") log.warn({ toolName, toolCallId, fault }, "A tool call failed");
  return { text, isError: status !== "completed" };
}

async function settle(call: MountedCall, signal: AbortSignal, options: CallOptions): Promise<Ending> {
  const { turn, offer, approved, outputLimit } = options;
  const { toolCallId, toolName } = call;
  if (!offer) return refusal("failed", `There is no tool named ${toolName}.`);
  if (offer.policy === "deny") return refusal("rejected", `This agent may not use ${toolName}.`);

  const prepared = await abortable(prepareToolCall(offer.tool, call.input), signal).catch(() => undefined);
  if (!prepared) return CANCELLED;
  if (!prepared.ok) return prepared.outcome;

  const needsApproval = offer.policy === "ask" || (turn.planMode && offer.tool.permission !== "read");
  if (needsApproval && !approved) {
    const outcome = await turn.approve(call, { signal });
    if (outcome.status !== "approved") return notApproved(outcome);
  }
  return prepared.run({
    toolCallId,
    identity: turn.identity(),
    signal,
    outputLimit,
    ask: (card, decision) => turn.ask(card, decision),
    progress: (progress) => signal.aborted || turn.emit({ type: "tool_call_progress", toolCallId, toolName, progress }),
  });
}

function notApproved({ status, reason }: ApprovalOutcome): Ending {
  const what = status === "expired" ? "Nobody approved the call in time." : `The call was ${status}.`;
  return refusal(status === "cancelled" ? "cancelled" : "rejected", reason ? `${what} ${reason}` : what);
}

function refusal(status: Ending["status"], text: string): Ending {
  return { status, text, error: text };
}
