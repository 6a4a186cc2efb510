import { setTimeout as sleep } from "node:timers/promises";
import { onAbort } from "../port/abort.ts";
import type { AgentTurn, TurnChannel } from "../port/context.ts";
import { deferred } from "../port/deferred.ts";
import { DroverError, Failure, hasCode, upstream } from "../port/errors.ts";
import type { StreamEvent } from "../port/events.ts";
import type { TurnResult } from "../port/prompt.ts";
import type { Supervisor } from "../process/supervisor.ts";
import type { TurnPlace } from "../store/event-table.ts";
import type { TurnRow } from "../store/tables.ts";
import { TurnStream } from "../turn/turn-stream.ts";
import type { ChangeTracker } from "./changes/tracker.ts";
import { newId } from "./ids.ts";
import { lateChannel } from "./late-output.ts";
import { loadThreadScope, type ThreadScope } from "./scope.ts";
import { type Ending, endTurn, INTERRUPTED } from "./turn-ending.ts";
import { insertTurn, passSlot } from "./turn-rows.ts";
import { type RunOptions, type RunServices, TurnRun } from "./turn-run.ts";

/** How long a driver has to return after an interrupt. */
const STOP_GRACE_MS = 10_000;
const DRAIN_CHECK_MS = 50;
/** Late output belongs to recent turns; an older one that still prints just gets a new channel. */
const MAX_LATE_CHANNELS = 1000;

export interface RunnerServices extends RunServices {
  readonly supervisor: Supervisor;
  readonly tracker: ChangeTracker;
  /** Has the driver do what the turn asks. */
  perform(run: TurnRun): Promise<TurnResult>;
  /** Called when a turn has completed and no other follows it in its thread. */
  onCompleted(scope: ThreadScope): void;
}

export type ScopeFilter = (scope: ThreadScope) => boolean;

/** Runs each turn that holds a slot to its end, whoever is or isn't listening, and then starts the next in line. */
export class Runner {
  readonly #services: RunnerServices;
  readonly #runs = new Map<string, TurnRun>();
  readonly #late = new Map<string, TurnChannel>();
  readonly #closing = new AbortController();
  #isDraining = false;

  constructor(services: RunnerServices) {
    this.#services = services;
  }

  get isClosing(): boolean {
    return this.#closing.signal.aborted;
  }

  /** It starts no turn from a queue any more. */
  get isDraining(): boolean {
    return this.#isDraining;
  }

  find(turnId: string): TurnRun | undefined {
    return this.#runs.get(turnId);
  }

  where(filter: ScopeFilter): TurnRun[] {
    return [...this.#runs.values()].filter(({ scope }) => filter(scope));
  }

  /** The turn that the thread's agent is working on. One that it began itself goes before a prompt that waits for it. */
  active(threadId: string): TurnRun | undefined {
    const runs = this.where(({ thread }) => thread.id === threadId).filter(({ isEnding }) => !isEnding);
    return runs.find(({ turn }) => turn.kind === "agent") ?? runs[0];
  }

  start(options: RunOptions): void {
    this.#run(options, this.#services.perform);
  }

  /** The agent is already at work, so its turn is stored even if a prompt has just taken the slot. */
  beginAgentTurn(scope: ThreadScope): AgentTurn {
    const draft = { id: newId("trn"), kind: "agent", status: "running", request: {} } as const;
    const stored = this.#services.events.insist(async (tx) => {
      await insertTurn(tx, await tx.threads.lock(scope.thread.id), draft);
      return loadThreadScope(tx, scope.thread.id);
    });
    const result = deferred<TurnResult>();
    const run = this.#run({ turn: draft, scope, stored }, () => result.promise);
    void stored.then((current) => current ?? run.stop());
    const { channel, signal, hasBudget, unpriced } = run;
    return { ...channel, turnId: draft.id, signal, hasBudget, unpriced, end: result.resolve, fail: result.reject };
  }

  late(place: TurnPlace): TurnChannel {
    const current = (): TurnChannel => {
      const run = this.#runs.get(place.turnId);
      return run && !run.isEnding ? run.channel : this.#lateChannel(place, run?.done.promise ?? Promise.resolve());
    };
    return {
      emit: (event) => current().emit(event),
      approve: (call, options) => current().approve(call, options),
      ask: (card, options) => current().ask(card, options),
    };
  }

  /** Ends a turn that nothing is running: one that is still queued, or that a crash cut off. */
  async abandon({ id, threadId, status }: TurnRow, past: readonly StreamEvent[] = []): Promise<void> {
    const record = new TurnStream({ deliver: async () => {}, limit: this.#services.outputLimit, past });
    await this.#services.events.transaction(async (tx, append) => {
      const thread = await tx.threads.lock(threadId);
      if ((await tx.turns.get(id)).status !== status) return;
      await endTurn(tx, append, { turnId: id, thread, record, ending: INTERRUPTED });
      if (thread.activeTurnId === id) await tx.threads.update(threadId, { activeTurnId: null });
    });
    this.#services.wakeups.notify(id);
  }

  /** Starts the first queued turn of a thread whose slot is free. */
  async advance(threadId: string): Promise<void> {
    if (this.#isDraining) return;
    const next = await this.#services.store.transaction(async (tx) => {
      const turn = (await tx.threads.lock(threadId)).activeTurnId ? undefined : await passSlot(tx, threadId);
      return turn && { turn, scope: await loadThreadScope(tx, threadId) };
    });
    if (next) this.start(next);
  }

  /** Interrupts the matching turns and resolves once they have ended. */
  async stop(filter: ScopeFilter): Promise<void> {
    for (let runs = this.where(filter); runs.length > 0; runs = this.where(filter)) {
      for (const run of runs) run.stop();
      await Promise.all(runs.map(({ done }) => done.promise));
    }
  }

  /** Lets what runs come to its end, for up to `timeoutMs`. */
  async drain(timeoutMs: number): Promise<void> {
    this.#isDraining = true;
    const deadline = Date.now() + timeoutMs;
    // Looked at again and again, because a turn can become suspended, and a suspended one can be answered.
    while (this.#working().length > 0 && Date.now() < deadline) await sleep(DRAIN_CHECK_MS);
  }

  /** Interrupts what runs. Queued and suspended turns stay as they are, for the next start. */
  async close(): Promise<void> {
    const reason = new DroverError("closed", "The service is shutting down.");
    this.#isDraining = true;
    this.#closing.abort(reason);
    for (let runs = this.#working(); runs.length > 0; runs = this.#working()) {
      for (const run of runs) run.stop(undefined, reason);
      await Promise.all(runs.map(({ done }) => done.promise));
    }
  }

  #working(): TurnRun[] {
    return [...this.#runs.values()].filter(({ isSuspended }) => !isSuspended);
  }

  #run(options: RunOptions, perform: (run: TurnRun) => Promise<TurnResult>): TurnRun {
    const run = new TurnRun(this.#services, options);
    this.#runs.set(run.turn.id, run);
    this.#services.tracker.begin(run);
    this.#services.wakeups.notify(run.turn.id);
    void this.#complete(run, perform);
    return run;
  }

  async #complete(run: TurnRun, perform: (run: TurnRun) => Promise<TurnResult>): Promise<void> {
    const { wakeups, log, onCompleted } = this.#services;
    const turnId = run.turn.id;
    const ending = await this.#ending(run, perform);
    await Promise.all([run.finish(), this.#services.tracker.end(run, { isLeftSuspended: !ending })]);
    const next = ending && (await this.#end(run, ending));
    if (ending) run.observe({ type: "agent_end", ...ending, usage: run.stream.ledger.usage });
    this.#runs.delete(turnId);
    if (next) this.start(next);
    else if (ending?.status === "completed" && !this.#isDraining) onCompleted(run.scope);
    log.info(
      { turnId, threadId: run.scope.thread.id, status: ending?.status, code: ending?.error?.code },
      "A turn ended",
    );
    wakeups.notify(turnId);
    run.done.resolve();
  }

  /** Returns nothing for a suspended turn that the service leaves behind as it closes. */
  async #ending(run: TurnRun, perform: (run: TurnRun) => Promise<TurnResult>): Promise<Ending | undefined> {
    try {
      const { stopReason, anchor, output } = await this.#withinGrace(run, perform(run));
      if (stopReason !== "interrupted") run.checkReported();
      if (run.failure) return { ...failed(run.failure), anchor };
      return { status: stopReason === "interrupted" ? "interrupted" : "completed", stopReason, anchor, output };
    } catch (error) {
      if (run.isSuspended && hasCode(error, "closed")) return undefined;
      return run.signal.aborted && !run.failure ? INTERRUPTED : failed(run.failure ?? error);
    }
  }

  /** A driver that ignores an interrupt loses the processes that could be running its turn. */
  async #withinGrace(run: TurnRun, work: Promise<TurnResult>): Promise<TurnResult> {
    const { agent, thread } = run.scope;
    const overdue = deferred();
    let timer: NodeJS.Timeout | undefined;
    using _listening = onAbort(run.signal, () => {
      timer = setTimeout(overdue.resolve, STOP_GRACE_MS);
    });
    const result = await Promise.race([work, overdue.promise]).finally(() => clearTimeout(timer));
    if (result) return result;
    const reason = new Failure("runtime_stalled", "The runtime did not stop when it was interrupted, so it was ended.");
    await this.#services.supervisor.close(
      ({ agentId, threadId = thread.id }) => agentId === agent.id && threadId === thread.id,
      reason,
    );
    throw reason;
  }

  #end(run: TurnRun, ending: Ending): Promise<RunOptions | undefined> {
    const [threadId, turnId] = [run.scope.thread.id, run.turn.id];
    return this.#services.events.insist(async (tx, append) => {
      const thread = await tx.threads.lock(threadId);
      await endTurn(tx, append, { turnId, thread, record: run.stream, ending });
      if (thread.activeTurnId && thread.activeTurnId !== turnId) return undefined;
      if (this.#isDraining) return void (await tx.threads.update(threadId, { activeTurnId: null }));
      const turn = await passSlot(tx, threadId);
      return turn && { turn, scope: await loadThreadScope(tx, threadId) };
    });
  }

  #lateChannel(place: TurnPlace, ended: Promise<void>): TurnChannel {
    const channel =
      this.#late.get(place.turnId) ?? lateChannel(this.#services, { place, ended, signal: this.#closing.signal });
    this.#late.set(place.turnId, channel);
    const [oldest] = this.#late.keys();
    if (oldest && this.#late.size > MAX_LATE_CHANNELS) this.#late.delete(oldest);
    return channel;
  }
}

function failed(error: unknown): Ending {
  const failure = upstream(error);
  return {
    status: "failed",
    stopReason: failure.code === "budget_exceeded" ? "budget" : "error",
    error: failure.toJSON(),
  };
}
