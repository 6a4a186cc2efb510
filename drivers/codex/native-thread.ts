import { deferred, type Failure } from "agent-drover/driver";
import type { AppServer } from "./app-server.ts";
import type { NativeTurn } from "./native-turn.ts";
import { answer } from "./requests.ts";
import type { Listener } from "./router.ts";
import { spentSince } from "./usage.ts";
import { type NativeGoal, type Notification, type Request, type TokenUsage, Unsubscribed } from "./wire.ts";

const UNSAVED = /^Failed to save the conversation transcript/;

export interface ThreadOwner {
  /** Says whose a native turn is, as it starts. */
  adopt(turnId: string): NativeTurn;
  goalChanged?(goal: NativeGoal | undefined): void;
  /** Whether Codex has written all of the history, as on a full disk it has not. */
  historySaved?(isSaved: boolean): void;
  /** The thread was unloaded, or its process ended with this failure. */
  lost?(failure: Failure | undefined): void;
}

/** One of Codex's threads, a session's or a sub-agent's. It hands each message to the turn that the message names. */
export class NativeThread implements Listener {
  readonly server: AppServer;
  readonly id: string;
  /** The latest report. */
  usage: TokenUsage | undefined;
  readonly #owner: ThreadOwner;
  /** The latest turn, and earlier ones whose commands still run. */
  readonly #turns = new Map<string, NativeTurn>();
  readonly #closed = deferred();
  #latest: NativeTurn | undefined;
  #listening: Disposable | undefined;
  #warnedInTurn = false;

  /** Resolves once Codex has unloaded the thread, or has ended. */
  readonly closed = this.#closed.promise;

  constructor(server: AppServer, id: string, owner: ThreadOwner) {
    this.server = server;
    this.id = id;
    this.#owner = owner;
  }

  get loaded(): boolean {
    return this.#listening !== undefined;
  }

  /** A turn or a command of its still runs. */
  get isBusy(): boolean {
    return [...this.#turns.values()].some(({ isBusy }) => isBusy);
  }

  listen(): void {
    this.#listening = this.server.router.listen(this.id, this);
  }

  /** Ends its turn and its commands. Codex unloads a thread that has no subscriber and no turn. */
  async unload(): Promise<void> {
    if (!this.loaded) return;
    if (this.#latest?.running) await this.#latest.stop();
    const { status } = await this.server.request("thread/unsubscribe", { threadId: this.id }, { result: Unsubscribed });
    // No `thread/closed` follows the other answers.
    if (status !== "unsubscribed") this.lost();
    await this.closed;
  }

  notified(notification: Notification): void {
    const { method, params } = notification;
    switch (method) {
      case "turn/started":
        this.#warnedInTurn = false;
        this.#begin(params.turn.id);
        break;
      case "warning":
        if (!UNSAVED.test(params.message)) break;
        this.#warnedInTurn = true;
        this.#owner.historySaved?.(false);
        break;
      case "turn/completed":
        // Codex 0.177 writes all that it owes as a turn completes, or warns again.
        if (!this.#warnedInTurn && params.turn.status === "completed") this.#owner.historySaved?.(true);
        this.#turns.get(params.turn.id)?.notified(notification);
        break;
      case "thread/tokenUsage/updated":
        this.#turns.get(params.turnId)?.spent(spentSince(this.usage, params.tokenUsage), params.tokenUsage);
        this.usage = params.tokenUsage;
        break;
      case "thread/goal/updated":
        this.#owner.goalChanged?.(params.goal);
        break;
      case "thread/goal/cleared":
        this.#owner.goalChanged?.(undefined);
        break;
      case "thread/closed":
        this.lost();
        break;
      case "serverRequest/resolved":
        break;
      default:
        this.#turns.get(params.turnId)?.notified(notification);
    }
  }

  async requested(request: Request, signal: AbortSignal): Promise<unknown> {
    const { turnId } = request.params;
    const native = turnId ? this.#turns.get(turnId) : this.#latest;
    if (!native) throw new Error("The request belongs to no turn.");
    return answer(request, native, signal);
  }

  faulted(failure: Failure): void {
    this.#latest?.fail(failure);
  }

  lost(failure?: Failure): void {
    this.#listening?.[Symbol.dispose]();
    this.#listening = undefined;
    for (const native of this.#turns.values()) native.abandon(failure);
    this.#owner.lost?.(failure);
    this.#closed.resolve();
  }

  #begin(turnId: string): void {
    if (this.#turns.has(turnId)) return;
    for (const [id, native] of this.#turns) if (!native.isBusy) this.#turns.delete(id);
    this.#latest = this.#owner.adopt(turnId);
    this.#turns.set(turnId, this.#latest);
  }
}
