import { randomUUID } from "node:crypto";
import { type Deferred, deferred, type JsonObject } from "agent-drover/driver";
import { z } from "zod";
import type { ControlChannel } from "./control.ts";
import type { Turn } from "./turn.ts";

const Withdrawn = z.object({ cancelled: z.literal(true) });

/** A native turn, or a user message that waits for one, with the Drover turn that it is part of. */
interface Part {
  readonly turn: Turn;
  readonly done: Deferred<void>;
  readonly onStart?: () => void;
}

/** Knows whose native turn is running, and whose messages wait behind it. */
export class NativeTurns {
  readonly #control: ControlChannel;
  /** By their uuids. */
  readonly #queued = new Map<string, Part>();
  #running: Part | undefined;

  constructor(control: ControlChannel) {
    this.#control = control;
    void control.closed.then((failure) => {
      for (const part of [...this.#queued.values(), this.#running]) part?.done.reject(failure);
    });
  }

  get running(): Turn | undefined {
    return this.#running?.turn;
  }

  /**
   * Sends a user message. `onStart` is called from the reader as the CLI takes it in. Resolves at the end of the native
   * turn that did, or as soon as an interrupt has dropped the message.
   */
  send(turn: Turn, message: JsonObject, onStart?: () => void): Promise<void> {
    const uuid = randomUUID();
    const done = deferred();
    this.#control.send({ type: "user", uuid, parent_tool_use_id: null, ...message });
    this.#queued.set(uuid, { turn, onStart, done });
    return done.promise;
  }

  /** Says that what the CLI does from now on is `turn`'s. Resolves at the end of the native turn. */
  begin(turn: Turn): Promise<void> {
    if (this.#running?.turn !== turn) {
      // Where a message joins a turn that the agent began, the rest of that is its answer.
      this.#running?.done.resolve();
      this.#running = { turn, done: deferred() };
    }
    return this.#running.done.promise;
  }

  /** Stops this turn alone: a prompt may be waiting behind a turn that the agent began. */
  interrupt(turn: Turn): void {
    const own = [...this.#queued].flatMap(([uuid, message]) => (message.turn === turn ? [uuid] : []));
    if (this.#running && this.#running.turn !== turn) for (const uuid of own) void this.#withdraw(uuid);
    else void this.#ask("interrupt", { cancel_queued: own.length === this.#queued.size });
  }

  onLifecycle(uuid: string, state: string): void {
    const message = this.#queued.get(uuid);
    if (!message || state === "queued") return;
    this.#queued.delete(uuid);
    message.done.resolve(state === "started" ? this.#takenIn(uuid, message) : undefined);
  }

  onResult(): void {
    this.#running?.done.resolve();
    this.#running = undefined;
  }

  #takenIn(uuid: string, { turn, onStart }: Part): Promise<void> {
    const ended = this.begin(turn);
    turn.translator.anchor ??= uuid;
    onStart?.();
    return ended;
  }

  /** A message that can no longer be withdrawn is the one that runs. */
  async #withdraw(uuid: string): Promise<void> {
    const reply = await this.#ask("cancel_async_message", { message_uuid: uuid });
    if (!Withdrawn.safeParse(reply).success) await this.#ask("interrupt", { cancel_queued: true });
  }

  /** A process that has ended needs no interrupt. */
  #ask(subtype: string, fields: JsonObject): Promise<unknown> {
    return this.#control.request(subtype, fields).catch(() => undefined);
  }
}
