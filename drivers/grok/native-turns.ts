import { randomUUID } from "node:crypto";
import { type Deferred, deferred, Failure, type TurnResult } from "agent-drover/driver";
import type { AcpSession, AcpTurn } from "../acp/index.ts";
import type { Background } from "./background.ts";
import { costOf, outcomeOf } from "./translate/outcome.ts";
import type { UpdateOf } from "./wire.ts";

const SILENT = "drover-control-";

/** What Grok does for one prompt, be that ours or its own. */
export interface NativeTurn {
  readonly id: string;
  /** Never rejects. */
  readonly outcome: Promise<TurnResult | Failure>;
}

/** A prompt of the host's, which says which native turns are its own. */
export interface Claim {
  readonly turn: AcpTurn;
  owns(id: string): boolean;
  began(native: NativeTurn): void;
}

interface Running {
  readonly id: string;
  readonly turn?: AcpTurn;
  readonly outcome: Deferred<TurnResult | Failure>;
  /** Ends the Drover turn, if the agent started it. */
  readonly end?: (outcome: TurnResult | Failure) => void;
  calledModel?: boolean;
  errorType?: string;
  /** From a retry's announcement until a model call is complete. */
  isRetrying?: boolean;
  /** Tells the model call that spoke last from the others. */
  streamStartMs?: unknown;
}

/** Follows a session's native turns. One that no prompt of the host's claims is a turn that the agent started. */
export class NativeTurns {
  readonly #session: AcpSession;
  readonly #background: Background;
  /** The next one may be announced before the last one's end. */
  readonly #unfinished = new Map<string, Running>();
  #latest?: Running;
  #claim?: Claim;

  constructor(session: AcpSession, background: Background) {
    this.#session = session;
    this.#background = background;
    void session.closed.promise.then(() => {
      const { signal } = session.connection.scope;
      const failure = signal.aborted ? signal.reason : new Failure("process_exited", "Grok's session was closed.");
      for (const { outcome } of this.#unfinished.values()) outcome.resolve(failure);
    });
  }

  /** What runs now is a command of Drover's own, whose output is for nobody. */
  get silent(): boolean {
    return this.#latest?.id.startsWith(SILENT) ?? false;
  }

  /** Whether any has begun since the session was opened. */
  get hasRun(): boolean {
    return this.#latest !== undefined;
  }

  /** Cancels the running one, and resolves when it has ended. */
  async cancel(): Promise<void> {
    this.#session.connection.rpc.notify("session/cancel", { sessionId: this.#session.id });
    await this.#latest?.outcome.promise;
  }

  claim(claim: Claim): Disposable {
    this.#claim = claim;
    return {
      [Symbol.dispose]: () => {
        if (this.#claim === claim) this.#claim = undefined;
      },
    };
  }

  /** Runs a slash command that calls no model, and shows nothing of it. */
  async control(text: string): Promise<void> {
    const prompt = [{ type: "text", text }];
    await this.#session.request("session/prompt", { prompt, _meta: { promptId: SILENT + randomUUID() } });
  }

  began(id: string | undefined): void {
    if (id === undefined || id === this.#latest?.id) return;
    const claim = this.#claim?.owns(id) ? this.#claim : undefined;
    const owner = claim ? { turn: claim.turn } : id.startsWith(SILENT) ? {} : this.#beginAgentTurn();
    const running: Running = { ...owner, id, outcome: deferred() };
    this.#latest = running;
    this.#unfinished.set(id, running);
    if (running.turn) this.#background.lastTurn = running.turn;
    claim?.began({ id, outcome: running.outcome.promise });
    // A cancel reaches only the running turn. One that waited in Grok's queue starts all the same.
    if (claim?.turn.signal.aborted) void this.cancel();
  }

  calledModel(): void {
    if (this.#latest) Object.assign(this.#latest, { calledModel: true, isRetrying: false });
  }

  /** Grok 1.0.41 may announce a retry before it has sent the failed call's last words. */
  aboutToSpeak(streamStartMs: unknown): void {
    const running = this.#latest;
    if (!running) return;
    if (running.isRetrying && streamStartMs !== running.streamStartMs) running.turn?.retractMessage();
    running.streamStartMs = streamStartMs;
  }

  retried({ type, attempt, max_retries: maxRetries, error_type: errorType }: UpdateOf<"retry_state">): void {
    const running = this.#latest;
    if (running) running.errorType = errorType;
    if (type !== "retrying") return;
    if (running) running.isRetrying = true;
    running?.turn?.retractMessage();
    const args = { attempt: String(attempt), maxRetries: String(maxRetries) };
    running?.turn?.emit({ type: "runtime_status", code: "retrying", args });
  }

  ended(completed: UpdateOf<"turn_completed">): void {
    const running = this.#unfinished.get(completed.prompt_id);
    if (!running) return;
    this.#unfinished.delete(running.id);
    // For a turn that called no model, Grok 1.0.41 may repeat the figures of the one before.
    const costUsd = running.calledModel ? costOf(completed) : undefined;
    if (costUsd !== undefined) running.turn?.spend({ costUsd });
    const outcome = outcomeOf(completed, running.errorType);
    const isWhole = !(outcome instanceof Failure) && outcome.stopReason !== "interrupted";
    if (isWhole && running.calledModel && costUsd === undefined) running.turn?.unpriced();
    running.end?.(outcome);
    running.outcome.resolve(outcome);
  }

  #beginAgentTurn(): Pick<Running, "turn" | "end"> {
    const started = this.#session.beginAgentTurn();
    const { turn } = started;
    const end = (outcome: TurnResult | Failure): void => {
      if (turn.signal.aborted) void this.#background.stop(turn);
      if (outcome instanceof Failure) started.fail(outcome);
      else started.end(outcome);
    };
    return { turn, end };
  }
}
