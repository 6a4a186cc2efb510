import { setTimeout } from "node:timers/promises";
import { type Deferred, deferred, Failure, type JsonObject, type SteerInput } from "agent-drover/driver";
import { type AcpSession, defuseCommand, numberField } from "../acp/index.ts";
import { defuseMentions } from "./mentions.ts";
import type { NativeTurn } from "./native-turns.ts";
import { logLength, readLog } from "./stored-log.ts";
import type { LogEntry } from "./wire.ts";

/** The stored log trails the live output by about this much. */
const LOG_LAG_MS = 20;
const LOG_ATTEMPTS = 50;
/** How long a steer that missed its turn may take to get one of its own. A cancel all but always discards it. */
const OWN_TURN_MS = { ended: 5000, cancelled: 200 };

interface Flight {
  readonly steer: SteerInput;
  /** The log's length before it was sent. */
  readonly offset: number;
  readonly consumed: Deferred<void>;
}

/** Grok runs an interjection that finds no turn as a turn of its own. */
export function isSteersTurn(id: string): boolean {
  return id.startsWith("interject-fallback-");
}

/** Sends steers as interjections. Grok 1.0.41 confirms only their receipt: its stored log alone shows their use. */
export class Steerer {
  readonly #session: AcpSession;
  #flight?: Flight;
  /** The model call whose output is coming. */
  #callStart?: number;

  constructor(session: AcpSession) {
    this.#session = session;
  }

  async deliver(steer: SteerInput, { native, signal }: { native: NativeTurn; signal: AbortSignal }): Promise<void> {
    const session = this.#session;
    // One that misses its turn becomes a prompt, and could then run a command.
    const literal = defuseMentions(defuseCommand(steer.text), session.thread.agent.workspace);
    const ready = Promise.all([logLength(session), literal]);
    const [offset, text] = await Promise.race([ready, native.outcome.then(() => [])]);
    if (offset === undefined || signal.aborted) return;
    const flight: Flight = { steer, offset, consumed: deferred() };
    this.#flight = flight;
    try {
      await session.request("_x.ai/interject", { text, interjectionId: steer.id });
      await Promise.race([flight.consumed.promise, this.#outlast(native, flight)]);
    } finally {
      this.#flight = undefined;
    }
  }

  /**
   * A steer is taken in just before a model call. So the first output of each call must wait for what this returns, in
   * order that the steer stands at its true place.
   */
  placeSteer(method: string, { _meta }: JsonObject): Promise<void> | undefined {
    const callStart = method === "session/update" ? numberField(_meta, "streamStartMs") : undefined;
    if (callStart === undefined || callStart === this.#callStart) return undefined;
    this.#callStart = callStart;
    return this.#flight && this.#look(this.#flight, 2);
  }

  /** The steer in flight has begun a turn of its own. */
  tookTurn(): void {
    if (this.#flight) this.#consume(this.#flight);
  }

  /** Settles the fate of a steer that is still in flight when its turn ends. */
  async #outlast(native: NativeTurn, flight: Flight): Promise<void> {
    const outcome = await native.outcome;
    await this.#look(flight, LOG_ATTEMPTS, ({ prompt_id: id }) => id === native.id);
    const cancelled = !(outcome instanceof Failure) && outcome.stopReason === "interrupted";
    await setTimeout(OWN_TURN_MS[cancelled ? "cancelled" : "ended"], undefined, { ref: false });
  }

  /** Reads the log until it shows the steer or the entry that `isLast` names. */
  async #look(flight: Flight, attempts: number, isLast = (_: LogEntry): boolean => false): Promise<void> {
    for (let attempt = 0; attempt < attempts && this.#flight === flight; attempt += 1) {
      if (attempt > 0) await setTimeout(LOG_LAG_MS);
      const entries = await readLog(this.#session, flight.offset);
      if (entries.some(({ _meta }) => _meta?.interjection)) this.#consume(flight);
      if (entries.some(isLast)) return;
    }
  }

  #consume(flight: Flight): void {
    if (this.#flight !== flight) return;
    this.#flight = undefined;
    flight.steer.consumed();
    flight.consumed.resolve();
  }
}
