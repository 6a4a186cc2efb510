import { checkBudget, checkUnreported } from "../policy/index.ts";
import type { TurnChannel } from "../port/context.ts";
import { deferred } from "../port/deferred.ts";
import { type DroverError, messageOf } from "../port/errors.ts";
import type { StoredEvent, StreamEvent } from "../port/events.ts";
import type { Timeouts } from "../resources/agent.ts";
import type { SteerRow, TurnRow } from "../store/tables.ts";
import { type ToolIdentity, TurnSurface } from "../tools/kit.ts";
import type { OutputLimit } from "../turn/output-limit.ts";
import { SteeringPump } from "../turn/steering-pump.ts";
import { TurnStream } from "../turn/turn-stream.ts";
import { Watchdog } from "../turn/watchdog.ts";
import type { WorkspaceManager } from "../workspace/manager.ts";
import { openWorkspace } from "./contexts.ts";
import { DecisionFlow, type DecisionRules, type DecisionServices } from "./decision-flow.ts";
import type { EventLog } from "./event-log.ts";
import type { TurnObserver } from "./observers.ts";
import type { ThreadScope } from "./scope.ts";
import { startEvent } from "./turn-rows.ts";

export interface RunServices extends DecisionServices {
  readonly events: EventLog;
  readonly containers: WorkspaceManager;
  readonly timeouts: Required<Timeouts>;
  readonly outputLimit: OutputLimit;
  readonly observers: ReadonlySet<TurnObserver>;
}

export type RunningTurn = Pick<TurnRow, "id" | "kind" | "request" | "suspension">;

export interface RunOptions {
  readonly turn: RunningTurn;
  readonly scope: ThreadScope;
  /** For a turn that the agent began, whose row is still being written: resolves, once it is, with today's scope. */
  readonly stored?: Promise<ThreadScope | undefined>;
  /** For a turn that is taken up again after a restart. */
  readonly past?: readonly StoredEvent[];
  readonly isInRequest?: boolean;
}

/** What a running turn has in memory: its stream, its open cards, its steers, and what may stop it. */
export class TurnRun {
  readonly turn: RunningTurn;
  readonly stream: TurnStream;
  readonly decisions: DecisionFlow;
  readonly steering: SteeringPump<SteerRow & { text: string }>;
  /** Resolved by the runner, once the turn has left it. */
  readonly done = deferred();
  scope: ThreadScope;
  planMode: boolean;
  /** The turn waits for a decision and holds nothing. */
  isSuspended = false;
  /** Its driver has returned: what comes now is late. */
  isEnding = false;
  /** Set if it was a fault or a limit that stopped the turn, and not a person. */
  failure: DroverError | undefined;
  readonly #services: RunServices;
  readonly #stop = new AbortController();
  readonly #cards = new AbortController();
  readonly #watchdog: Watchdog;
  readonly #deadline: NodeJS.Timeout | undefined;
  readonly #actors = new Set<string>();
  readonly #observers: readonly ((event: StreamEvent) => void)[];

  constructor(services: RunServices, { turn, scope, stored, past, isInRequest = false }: RunOptions) {
    this.#services = services;
    this.turn = turn;
    this.scope = scope;
    this.planMode = scope.thread.settings.planMode ?? false;
    const place = { threadId: scope.thread.id, turnId: turn.id };
    const { id: agentId, runtime, config } = scope.agent;
    const model = turn.request.model ?? scope.thread.settings.model ?? config.model;
    const observed = { ...place, agentId, runtime, model, isInRequest };
    this.#observers = [...services.observers].flatMap((observer) => observer(observed) ?? []);
    const ready = stored?.then((current) => {
      this.scope = current ?? scope;
      this.planMode = this.scope.thread.settings.planMode ?? false;
    });
    this.stream = new TurnStream({
      deliver: (events) =>
        ready ? ready.then(() => services.events.append(place, events)) : services.events.append(place, events),
      limit: services.outputLimit,
      onFlood: (failure) => this.stop(failure),
      past,
    });
    this.decisions = new DecisionFlow(services, {
      rules: () => this.stream.flushed().then(() => decisionRules(services, this)),
      emit: (event) => this.#emit(event),
      admits: (request) => this.stream.limiter.charge(request),
      signal: this.#cards.signal,
    });
    this.steering = this.#createPump(past !== undefined);
    this.#watchdog = new Watchdog({
      ...services.timeouts,
      ...scope.agent.config.timeouts,
      waitingFor: () => this.#waitingFor(),
      onStall: (failure) => this.stop(failure),
    });
    this.#deadline = this.#setDeadline(past?.[0]?.at);
    for (const event of past ?? []) this.#noteActor(event);
    this.#emit(startEvent(turn));
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get hasBudget(): boolean {
    const { maxSeconds: _, ...spending } = this.#budget ?? {};
    return Object.keys(spending).length > 0;
  }

  readonly unpriced = (): void => {
    const failure = checkUnreported(this.#budget, "cost");
    if (failure) this.stop(failure);
  };

  /** For a turn that has run to its end: fails it if its budget had nothing to go by. */
  checkReported(): void {
    if (!this.hasBudget) return;
    const { inputTokens, outputTokens, costUsd } = this.stream.ledger.usage;
    const hasTokens = inputTokens + outputTokens > 0;
    // A command may answer without a model.
    const calledModel =
      hasTokens ||
      (!this.turn.request.command && this.stream.transcript.messages().some(({ role }) => role === "assistant"));
    if (!calledModel) return;
    if (!hasTokens) this.failure ??= checkUnreported(this.#budget, "tokens");
    if (costUsd === undefined) this.failure ??= checkUnreported(this.#budget, "cost");
  }

  readonly channel: TurnChannel = {
    emit: (event) => this.#emit(event),
    approve: (call, options) => this.decisions.approve(call, options),
    ask: (card, options) => this.decisions.ask(card, options),
  };

  /** Interrupts the turn, or with a `failure`, fails it. Cards go first: an agent that waits on one can't confirm. */
  stop(failure?: DroverError, cardsReason?: DroverError<"closed">): void {
    if (this.signal.aborted || this.isEnding) return;
    this.failure = failure;
    this.#cards.abort(cardsReason);
    this.#stop.abort(failure);
  }

  identity(): ToolIdentity {
    const { agent, thread, workspace } = this.scope;
    const { id: turnId, request } = this.turn;
    return {
      ...TurnSurface.strip().parse(request),
      agentId: agent.id,
      threadId: thread.id,
      turnId,
      workspaceId: workspace.id,
      owner: thread.owner,
      actor: request.actor,
      actors: [...this.#actors],
      metadata: { ...agent.metadata, ...thread.metadata, ...request.metadata },
    };
  }

  /** Aborts when the turn is stopped or ends, for work that must not outlast it. */
  get lifetime(): AbortSignal {
    return this.#cards.signal;
  }

  /** Settles the cards, delivers no more steers, and resolves once all that was emitted is stored. */
  async finish(): Promise<void> {
    this.isEnding = true;
    this.#watchdog[Symbol.dispose]();
    clearTimeout(this.#deadline);
    this.#cards.abort();
    // Not awaited: a driver that has failed may never settle the one in flight.
    void this.steering.close();
    await this.decisions.settled();
    await this.stream.finish();
  }

  observe(event: StreamEvent): void {
    for (const observer of this.#observers) observer(event);
  }

  #emit(event: StreamEvent): void {
    this.#watchdog.feed();
    this.stream.emit(event);
    this.observe(event);
    this.#noteActor(event);
    if (event.type === "mode_update") this.planMode = event.planMode ?? this.planMode;
    if (event.type === "usage_update") this.#enforceBudget();
  }

  #noteActor(event: StreamEvent): void {
    if ((event.type === "agent_start" || event.type === "steer_accepted") && event.actor) this.#actors.add(event.actor);
  }

  #waitingFor(): "person" | "tool" | "model" {
    if (this.isSuspended || this.decisions.isWaiting) return "person";
    return this.stream.ledger.hasOpenCall ? "tool" : "model";
  }

  get #budget(): TurnRow["request"]["budget"] {
    return { ...this.scope.agent.config.budget, ...this.turn.request.budget };
  }

  #enforceBudget(elapsedSeconds?: number): void {
    const failure = checkBudget(this.#budget, this.stream.ledger.usage, elapsedSeconds);
    if (failure) this.stop(failure);
  }

  #setDeadline(startedAt: string | undefined): NodeJS.Timeout | undefined {
    const seconds = this.#budget?.maxSeconds;
    if (!seconds) return undefined;
    const spent = startedAt ? Math.max(0, Date.now() - Date.parse(startedAt)) / 1000 : 0;
    return setTimeout(() => this.#enforceBudget(Math.max(spent, seconds + 0.001)), Math.max(0, seconds - spent) * 1000);
  }

  #createPump(hasBacklog: boolean): TurnRun["steering"] {
    const { store, log } = this.#services;
    const turnId = this.turn.id;
    return new SteeringPump(
      {
        take: async () => {
          const next = this.signal.aborted ? undefined : await store.steers.first({ turnId, status: "queued" });
          const steer = next && (await store.steers.update(next.id, { status: "delivering" }, { status: "queued" }));
          return (
            steer && { ...steer, text: [steer.request.context, steer.request.prompt].filter(Boolean).join("\n\n") }
          );
        },
        accepted: ({ id, request }) =>
          this.#emit({ type: "steer_accepted", steerId: id, text: request.prompt ?? "", actor: request.actor }),
        failed: (error) => log.warn({ turnId, error: messageOf(error) }, "A steer was not delivered"),
      },
      { hasBacklog },
    );
  }
}

export async function decisionRules(
  { containers, timeouts }: RunServices,
  { scope, turn, planMode }: Pick<TurnRun, "scope" | "turn" | "planMode">,
): Promise<DecisionRules> {
  const { agent, thread, workspace } = scope;
  const { root } = containers.peek(workspace.id) ?? (await openWorkspace(containers, workspace));
  return {
    place: { threadId: thread.id, turnId: turn.id, agentId: agent.id, owner: thread.owner },
    policy: agent.config.approvals ?? "ask",
    canAsk: turn.kind !== "compaction" && (turn.request.canAsk ?? agent.config.canAsk ?? true),
    planMode,
    root,
    timeoutMs: agent.config.timeouts?.decisionMs ?? timeouts.decisionMs,
  };
}
