import type { ApprovalOutcome, ToolCallStatus } from "agent-drover/driver";
import { mergeCall } from "./translate/content.ts";
import type { ToolView } from "./translate/tool-view.ts";
import type { AcpTurn } from "./turn.ts";
import type { ToolCall } from "./wire.ts";

/** Whose output something is. */
export interface Origin {
  readonly turn: AcpTurn;
  /** Set for a sub-agent. */
  readonly parentToolCallId?: string;
}

export interface OpenCall extends Origin {
  readonly id: string;
  /** All its updates, merged. */
  native: ToolCall;
  view: ToolView;
  /** The name in its `tool_call_start`, once that is out. */
  startedAs?: string;
  /** The output that has been reported as progress. */
  reported: string;
  /** How its last approval went. */
  outcome?: ApprovalOutcome;
  /** It was approved, and the agent has not yet had the client act on that. */
  granted?: boolean;
  /** What the client's own terminal saw, which beats the agent's account of it. */
  observed?: Pick<ToolView, "status" | "result">;
}

/** How many calls of stopped turns are remembered, so that their stray requests don't enter a later turn. */
const STOPPED_LIMIT = 512;

/** Folds a session's tool updates into one start, some progress and one end for each call. */
export class ToolCalls {
  readonly #view: (call: ToolCall) => ToolView;
  readonly #open = new Map<string, OpenCall>();
  readonly #stopped = new Set<string>();

  constructor(view: (call: ToolCall) => ToolView) {
    this.#view = view;
  }

  get(id: string): OpenCall | undefined {
    return this.#open.get(id);
  }

  all(): OpenCall[] {
    return [...this.#open.values()];
  }

  wasStopped(id: string): boolean {
    return this.#stopped.has(id);
  }

  /** Adds a call, or patches it if it is open. */
  add(native: ToolCall, origin: Origin): OpenCall {
    const id = native.toolCallId;
    const call = this.#open.get(id) ?? { ...origin, id, native, view: this.#view(native), reported: "" };
    this.#stopped.delete(id);
    this.#open.set(id, call);
    this.update(native);
    return call;
  }

  /** Patches an open call. If its turn is over, what follows is filed under that turn. */
  update(patch: ToolCall): void {
    const call = this.#open.get(patch.toolCallId);
    if (!call) return;
    call.native = mergeCall(call.native, patch);
    const view = this.#view(call.native);
    // The title that showed whose call it is may change.
    call.view = call.view.hidden ? { ...view, hidden: true } : view;
    const { status, output } = call.view;
    if (status === "pending") return;
    this.start(call);
    if (status !== "running") this.#end(call);
    else if (output?.startsWith(call.reported)) this.progress(call, output.slice(call.reported.length));
    if (output?.startsWith(call.reported)) call.reported = output;
  }

  start(call: OpenCall): void {
    const { turn, id, parentToolCallId, view } = call;
    if (call.startedAs) return;
    if (!parentToolCallId) turn.endMessage();
    if (view.hidden) return;
    call.startedAs = view.toolName;
    turn.emit({
      type: "tool_call_start",
      toolCallId: id,
      toolName: view.toolName,
      input: view.input,
      parentToolCallId,
    });
  }

  progress({ turn, id, startedAs }: OpenCall, progress: string): void {
    if (startedAs && progress) turn.emit({ type: "tool_call_progress", toolCallId: id, toolName: startedAs, progress });
  }

  /** Asks about a call, with its input as it stands. */
  async approve(
    call: OpenCall,
    signal: AbortSignal,
    shown: Pick<ToolView, "toolName" | "input"> = call.view,
  ): Promise<ApprovalOutcome> {
    this.start(call);
    const { toolName, input } = shown;
    const description = call.native.title;
    call.outcome = await call.turn.approve({ toolCallId: call.id, toolName, input, description }, { signal });
    return call.outcome;
  }

  /** Settles what a turn leaves open. Only a call that is really running outlasts it; the host closes the others. */
  endTurn(turn: AcpTurn): void {
    for (const call of this.all().filter((each) => each.turn === turn)) {
      const refused = call.outcome && call.outcome.status !== "approved";
      if (!turn.signal.aborted && !refused && call.startedAs) continue;
      if (refused) this.#end(call);
      this.#open.delete(call.id);
      if (turn.signal.aborted) this.#stopped.add(call.id);
    }
    for (const id of this.#stopped) if (this.#stopped.size > STOPPED_LIMIT) this.#stopped.delete(id);
  }

  #end(call: OpenCall): void {
    const { turn, id, startedAs, view, observed, outcome } = call;
    this.#open.delete(id);
    if (!startedAs) return;
    const status = endStatus(call);
    const ran = status === "completed" || status === "failed";
    turn.emit({
      type: turn.ended ? "tool_call_late_result" : "tool_call_end",
      toolCallId: id,
      toolName: startedAs,
      status,
      result: ran ? (observed ?? view).result : undefined,
      error: (ran ? view.error : outcome?.reason) || undefined,
    });
  }
}

function endStatus({ outcome, view, observed, turn }: OpenCall): ToolCallStatus {
  if (outcome?.status === "rejected" || outcome?.status === "expired") return "rejected";
  if (outcome?.status === "cancelled") return "cancelled";
  // Some agents call a command that they killed completed.
  if (turn.signal.aborted && view.toolName === "exec") return "cancelled";
  if ((observed ?? view).status === "completed") return "completed";
  return turn.signal.aborted ? "cancelled" : "failed";
}
