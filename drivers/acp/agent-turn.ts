import { type AgentTurn, deferred, type TurnResult } from "agent-drover/driver";
import type { AcpSession } from "./session.ts";
import { AcpTurn } from "./turn.ts";

/** ACP 1 marks neither end of a turn that the agent starts. Without an extension's help, this much silence ends it. */
const QUIET_MS = 1000;

/** A turn that the agent started by itself. */
export class AgentStartedTurn {
  readonly turn: AcpTurn;
  readonly #session: AcpSession;
  readonly #host: AgentTurn;
  readonly #hold: Disposable;
  readonly #over = deferred();
  readonly #quiet?: NodeJS.Timeout;

  constructor(session: AcpSession) {
    this.#session = session;
    this.#host = session.thread.beginTurn();
    this.#hold = session.connection.scope.hold();
    this.turn = new AcpTurn(this.#host, session.thread);
    if (!session.hooks.marksAgentTurns) this.#quiet = setTimeout(() => this.#onQuiet(), QUIET_MS);
    session.cancelOnAbort(this.turn, this.#over.promise).catch((error: unknown) => this.fail(error));
  }

  /** Only the first `end` or `fail` counts. */
  end(result: TurnResult): void {
    if (this.turn.failure) this.fail(this.turn.failure);
    else if (this.#finish()) this.#host.end(result);
  }

  fail(error: unknown): void {
    if (this.#finish()) this.#host.fail(this.turn.failure ?? this.#session.classify(error));
  }

  /** For the core: the agent is still at it. */
  heard(): void {
    this.#quiet?.refresh();
  }

  #onQuiet(): void {
    const { calls, serving } = this.#session;
    if (this.turn.signal.aborted) this.end({ stopReason: "interrupted" });
    else if (serving || calls.all().some(({ turn }) => turn === this.turn)) this.heard();
    else this.end({ stopReason: "end_turn" });
  }

  #finish(): boolean {
    if (this.turn.ended) return false;
    clearTimeout(this.#quiet);
    void this.#session.endTurn(this.turn);
    this.#hold[Symbol.dispose]();
    this.#over.resolve();
    return true;
  }
}
