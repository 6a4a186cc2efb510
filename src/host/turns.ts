import { DroverError } from "../port/errors.ts";
import type { StoredEvent } from "../port/events.ts";
import { NO_USAGE } from "../port/usage.ts";
import type { Page } from "../resources/common.ts";
import type { TurnQuery, TurnRecord, TurnSummary } from "../resources/turn.ts";
import type { Store } from "../store/store.ts";
import type { TurnRow } from "../store/tables.ts";
import { finalText, transcriptOf } from "../turn/transcript.ts";
import type { EventLog } from "./event-log.ts";
import type { Runner } from "./runner.ts";
import { hasEnded } from "./turn-rows.ts";
import type { Wakeups } from "./wakeups.ts";

export interface TurnServices {
  readonly store: Store;
  readonly events: EventLog;
  readonly wakeups: Wakeups;
  readonly runner: Runner;
}

export interface Cursor {
  readonly id: string;
  readonly after?: number;
  readonly signal?: AbortSignal;
}

export type EventBatches = AsyncIterable<StoredEvent[]>;

/** Turns as their callers see them: read, awaited, followed and interrupted. */
export class Turns {
  readonly #services: TurnServices;

  constructor(services: TurnServices) {
    this.#services = services;
  }

  /** With `waitMs`, returns when the turn has ended or the time is up, whichever is first. */
  async get(id: string, { waitMs, signal }: { waitMs?: number; signal?: AbortSignal } = {}): Promise<TurnRecord> {
    const { store, wakeups } = this.#services;
    const ended = waitMs ? await wakeups.within(id, () => this.#ifEnded(id), { ms: waitMs, signal }) : undefined;
    const turn = ended ?? (await store.turns.get(id));
    return presentTurn(turn, await store.events.ofTurn(turn));
  }

  async list({ id, ...query }: TurnQuery): Promise<Page<TurnSummary>> {
    await this.#services.store.threads.get(id);
    return this.#services.store.turns.page({ ...query, threadId: id }, summarize);
  }

  /** Stops a running turn or cancels a queued one, and resolves once it has ended. An ended turn is left as it is. */
  async interrupt(id: string): Promise<TurnRecord> {
    const { store, wakeups, runner } = this.#services;
    // Checked again at each wake-up, because a queued turn may start while it is being cancelled.
    await wakeups.until(id, async () => {
      const turn = await store.turns.get(id);
      if (turn.status === "queued") await runner.abandon(turn);
      else runner.find(id)?.stop();
      return hasEnded(turn) || undefined;
    });
    return this.get(id);
  }

  ended(id: string): Promise<TurnRow> {
    return this.#services.wakeups.until(id, () => this.#ifEnded(id));
  }

  async followThread({ id, after = 0, signal }: Cursor): Promise<EventBatches> {
    const { lastEventId } = await this.#services.store.threads.get(id);
    if (after > lastEventId) {
      throw new DroverError(
        "invalid_request",
        `There is no event ${after} to resume after: the last is ${lastEventId}.`,
      );
    }
    return this.#services.events.follow({ threadId: id, after, signal });
  }

  /** One turn's events, up to its `agent_end`. */
  async followTurn({ id, after = 0, signal }: Cursor): Promise<EventBatches> {
    const { threadId, afterEventId, endEventId = Number.POSITIVE_INFINITY } = await this.#services.store.turns.get(id);
    const batches =
      after >= endEventId
        ? []
        : await this.followThread({ id: threadId, after: Math.max(after, afterEventId), signal });
    return untilEnd(id, batches);
  }

  /** Whether the turn has ended, with no event of its own after this one. */
  async endsBy({ id, after = 0 }: Cursor): Promise<boolean> {
    return after >= ((await this.#services.store.turns.get(id)).endEventId ?? Number.POSITIVE_INFINITY);
  }

  async #ifEnded(id: string): Promise<TurnRow | undefined> {
    const turn = await this.#services.store.turns.get(id);
    return hasEnded(turn) ? turn : undefined;
  }
}

async function* untilEnd(turnId: string, batches: EventBatches | StoredEvent[][]): EventBatches {
  for await (const batch of batches) {
    const own = batch.filter((event) => event.turnId === turnId);
    const end = own.findIndex(({ type }) => type === "agent_end");
    if (end !== -1) return yield own.slice(0, end + 1);
    if (own.length > 0) yield own;
  }
}

function summarize({ id, threadId, kind, status, request, outcome, createdAt, endedAt }: TurnRow): TurnSummary {
  const { prompt, command, actor, metadata } = request;
  return {
    id,
    threadId,
    kind,
    status,
    prompt,
    command,
    actor,
    metadata,
    text: "",
    usage: NO_USAGE,
    ...outcome,
    createdAt,
    endedAt,
  };
}

/** The transcript is folded from the stored events, so it cannot disagree with what the stream showed. */
function presentTurn(turn: TurnRow, events: readonly StoredEvent[]): TurnRecord {
  const record: TurnRecord = { ...summarize(turn), messages: transcriptOf(events), notices: [], waitingOn: [] };
  const pending = new Set<string>();
  for (const event of events) {
    if (event.type === "runtime_notice")
      record.notices.push({ code: event.code, message: event.message, args: event.args });
    else if (event.type === "usage_update") record.usage = event.usage;
    else if (!("decisionId" in event)) continue;
    else if (event.status === "pending") pending.add(event.decisionId);
    else pending.delete(event.decisionId);
  }
  return { ...record, text: finalText(record.messages), waitingOn: [...pending] };
}
