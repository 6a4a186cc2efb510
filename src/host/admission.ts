import { setImmediate } from "node:timers/promises";
import { compileOutputSchema } from "../policy/index.ts";
import { DroverError, Failure } from "../port/errors.ts";
import type { TurnKind } from "../port/events.ts";
import { type Registry, unsupported } from "../port/registry.ts";
import type { AcceptedTurn, NewSteer, NewTurn, SteerRecord, TurnRequest } from "../resources/turn.ts";
import type { Queries, Store } from "../store/store.ts";
import type { SteerRow, TurnRow } from "../store/tables.ts";
import { checkCostBudget } from "./cost-budget.ts";
import type { Guards } from "./guards.ts";
import { newId } from "./ids.ts";
import { handOver } from "./replicas/ask-peer.ts";
import type { Runner } from "./runner.ts";
import { loadThreadScope, type ThreadScope } from "./scope.ts";
import { insertTurn } from "./turn-rows.ts";
import { closedError } from "./wakeups.ts";

const MAX_QUEUED = 1000;
/** The steers that a turn has not taken are all handed back in the commit that ends it. */
const MAX_QUEUED_STEER_MIB = 32;
/** What only the start of a turn can apply. A prompt with any of it waits in line instead of steering. */
const TURN_WIDE = [
  "command",
  "images",
  "attachments",
  "outputSchema",
  "freshSession",
  "model",
  "effort",
  "budget",
] as const;

export interface AdmissionServices {
  readonly store: Store;
  readonly registry: Registry;
  readonly guards: Guards;
  readonly runner: Runner;
  readonly maxTurnsPerOwner?: number;
}

/** Makes the stored id follow from an idempotency key, so that a retry finds its turn or steer even after a crash. */
export interface Seeded {
  readonly idSeed?: string;
}

/** Lets input into a thread: as a turn that runs, a turn that waits in line, or a steer. */
export class Admission {
  readonly #services: AdmissionServices;

  constructor(services: AdmissionServices) {
    this.#services = services;
  }

  async startTurn({ id, whenBusy, ...request }: NewTurn, { idSeed }: Seeded = {}): Promise<AcceptedTurn> {
    const { store, registry, guards } = this.#services;
    const scope = await loadThreadScope(store, id);
    if (request.budget) checkCostBudget(registry.driver(scope.agent.runtime), request.budget);
    if (request.outputSchema) compileOutputSchema(request.outputSchema);
    if (request.command) registry.require(scope.agent.runtime, "commands");
    if (request.command?.name === "goal" && scope.thread.settings.planMode) {
      throw new Failure("goal_requires_default_mode", "A goal cannot run in plan mode. Set planMode to false first.");
    }
    await guards.check(scope, request);
    // A guard may take long, and meanwhile a key may have been replaced or the network closed.
    const current = scope.agent.config.guards?.length ? await loadThreadScope(store, id) : scope;
    return this.#admit(current, { kind: request.command ? "command" : "prompt", request, whenBusy, idSeed });
  }

  async startCompaction(threadId: string): Promise<AcceptedTurn> {
    const { store, registry, runner } = this.#services;
    const scope = await loadThreadScope(store, threadId);
    registry.require(scope.agent.runtime, "compaction");
    // Its caller waits for it under the lease, so it cannot be queued for the lease's next holder.
    if (runner.isDraining && store.shared) throw handOver();
    return this.#admit(scope, { kind: "compaction", request: {}, whenBusy: "reject" });
  }

  async steer({ id, text, actor }: NewSteer, { idSeed }: Seeded = {}): Promise<SteerRecord> {
    const { store, guards, runner } = this.#services;
    const scope = await loadThreadScope(store, (await store.turns.get(id)).threadId);
    const request = { prompt: text, actor };
    await guards.check(scope, request);
    const steer = await store.transaction(async (tx) => {
      await tx.threads.lock(scope.thread.id);
      const steerId = newId("str", idSeed);
      const [repeated, turn] = [await tx.steers.find(steerId), await tx.turns.get(id)];
      if (repeated) return repeated;
      if (!this.#takesSteers(scope, turn)) throw unsupported(scope.agent.runtime, "steering");
      if (turn.status !== "running") {
        throw new DroverError("turn_not_running", `The turn is ${turn.status}. Send the text as a new prompt.`);
      }
      return insertSteer(tx, { id: steerId, turnId: id, request, ifReturned: "report" });
    });
    runner.find(id)?.steering.wake();
    return presentSteer(steer);
  }

  async getSteer(id: string): Promise<SteerRecord> {
    const steer = await this.#services.store.steers.get(id);
    // The row catches up with the event when the turn ends.
    const isAccepted = this.#services.runner.find(steer.turnId)?.stream.ledger.acceptedSteers.has(id);
    return presentSteer(isAccepted ? { ...steer, status: "accepted" } : steer);
  }

  async #admit(
    scope: ThreadScope,
    {
      kind,
      request,
      whenBusy,
      idSeed,
    }: Seeded & { kind: TurnKind; request: TurnRequest; whenBusy: NewTurn["whenBusy"] },
  ): Promise<AcceptedTurn> {
    const { store, runner } = this.#services;
    // A replica that drains stores the turn for the one that takes over.
    if (runner.isClosing || (runner.isDraining && !store.shared)) throw closedError();
    const [turnId, steerId] = [newId("trn", idSeed), newId("str", idSeed)];

    const { turn, steer, thread } = await store.transaction(async (tx): Promise<Admitted> => {
      const thread = await tx.threads.lock(scope.thread.id);
      const repeated = idSeed === undefined ? undefined : await findAdmitted(tx, turnId, steerId);
      if (repeated) return repeated;
      const draft = { id: turnId, kind, request };
      // While a replica drains, a turn can wait although the slot is free.
      const ahead =
        thread.activeTurnId ??
        (runner.isDraining ? (await tx.turns.first({ threadId: thread.id, status: "queued" }))?.id : undefined);
      if (!ahead) {
        await this.#checkOwnersShare(tx, thread.owner);
        if (!runner.isDraining) return { thread, turn: await insertTurn(tx, thread, { ...draft, status: "running" }) };
      } else if (whenBusy === "reject") throw busy(ahead);

      const active = thread.activeTurnId ? await tx.turns.get(thread.activeTurnId) : undefined;
      const waiting = await tx.turns.count({ threadId: thread.id, status: "queued" });
      if (
        active &&
        whenBusy === "steer" &&
        this.#takesSteers(scope, active) &&
        TURN_WIDE.every((field) => !request[field])
      ) {
        return {
          turn: active,
          steer: await insertSteer(tx, { id: steerId, turnId: active.id, request, ifReturned: "queue" }),
        };
      }
      if (waiting >= MAX_QUEUED)
        throw new Failure("thread_busy", `The thread's queue is full: ${MAX_QUEUED} turns wait.`);
      return { turn: await insertTurn(tx, thread, { ...draft, status: "queued" }) };
    });

    if (thread) runner.start({ turn, scope: { ...scope, thread }, isInRequest: true });
    if (steer) runner.find(turn.id)?.steering.wake();
    // The prompt is on its way to the agent, and whatever the caller does next would come between.
    await setImmediate();
    return { id: turn.id, threadId: turn.threadId, status: turn.status, steerId: steer?.id };
  }

  async #checkOwnersShare(tx: Queries, owner: string | undefined): Promise<void> {
    const { maxTurnsPerOwner } = this.#services;
    if (maxTurnsPerOwner === undefined || owner === undefined) return;
    await tx.takeTurns(`owner ${owner}`);
    // A thread whose turn waits for another replica is about to run it.
    const busyThreads = await tx.turns.count({ status: ["running", "queued"], owner }, { distinct: "threadId" });
    if (busyThreads < maxTurnsPerOwner) return;
    throw new DroverError("limit_reached", `An owner may run ${maxTurnsPerOwner} turns at once. Wait for one to end.`);
  }

  #takesSteers({ agent }: ThreadScope, { kind, request }: TurnRow): boolean {
    const steering = this.#services.registry.find(agent.runtime, "steering");
    return (kind === "prompt" || kind === "command") && steering?.accepts(request) === true;
  }
}

interface Admitted {
  readonly turn: TurnRow;
  readonly steer?: SteerRow;
  /** Set when the turn has just taken this thread's slot, and so must be started. */
  readonly thread?: ThreadScope["thread"];
}

async function findAdmitted(tx: Queries, turnId: string, steerId: string): Promise<Admitted | undefined> {
  const steer = await tx.steers.find(steerId);
  const turn = await tx.turns.find(steer?.turnId ?? turnId);
  return turn && { turn, steer };
}

async function insertSteer(
  tx: Queries,
  steer: Pick<SteerRow, "id" | "turnId" | "request" | "ifReturned">,
): Promise<SteerRow> {
  const waiting = { turnId: steer.turnId, status: "queued" } as const;
  const full = (amount: string): Failure =>
    new Failure("thread_busy", `The turn's queue is full: ${amount} steers wait.`);
  if ((await tx.steers.count(waiting)) >= MAX_QUEUED) throw full(`${MAX_QUEUED}`);
  if ((await tx.steers.bytes(waiting)) >= MAX_QUEUED_STEER_MIB * 2 ** 20) throw full(`${MAX_QUEUED_STEER_MIB} MiB of`);
  return tx.steers.insert({ ...steer, status: "queued" });
}

function busy(activeTurnId: string): Failure {
  const remedy = 'Wait for it, interrupt it, or set whenBusy to "queue" or "steer".';
  return new Failure("thread_busy", `The thread is running a turn. ${remedy}`, { details: { activeTurnId } });
}

function presentSteer({ id, turnId, status, request, queuedTurnId }: SteerRow): SteerRecord {
  return { id, turnId, status, text: request.prompt ?? "", actor: request.actor, queuedTurnId };
}
