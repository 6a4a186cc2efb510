import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import type { Turn } from "../../index.ts";
import type { ErrorCode } from "../../port/errors.ts";
import type { EventOf, StoredEvent, StreamEvent, TurnEnding } from "../../port/events.ts";
import type { TurnRecord } from "../../resources/turn.ts";
import { checkGrammar } from "./grammar.ts";

type EventType = StreamEvent["type"];

/** A tool call, from its start to its end. */
export type Call = EventOf<"tool_call_start"> & Pick<Partial<EventOf<"tool_call_end">>, "status" | "result" | "error">;

/** One turn under watch. Its grammar is checked as it ends. */
export class Run {
  readonly turn: Turn;
  readonly events: StoredEvent[] = [];
  readonly record: Promise<TurnRecord>;
  readonly #changes = new EventEmitter();
  #over = false;

  constructor(turn: Turn) {
    this.turn = turn;
    this.record = this.#follow();
    this.record.catch(() => {});
  }

  get over(): boolean {
    return this.#over;
  }

  all<Type extends EventType>(type: Type): EventOf<Type>[] {
    return this.events.filter((event) => event.type === type) as unknown as EventOf<Type>[];
  }

  calls(): Call[] {
    return this.all("tool_call_start").map((start) => ({
      ...this.all("tool_call_end").find(({ toolCallId }) => toolCallId === start.toolCallId),
      ...start,
    }));
  }

  /** The turn's one tool call. */
  onlyCall(): Call {
    const [call, ...others] = this.calls();
    assert.ok(call && others.length === 0, "Expected exactly one tool call");
    return call;
  }

  /** Waits for the first such event, which may have come already. */
  async first<Type extends EventType>(type: Type, fits?: (event: EventOf<Type>) => boolean): Promise<EventOf<Type>> {
    for (;;) {
      const found = this.all(type).find((event) => fits?.(event) ?? true);
      if (found) return found;
      assert.ok(!this.#over, `The turn ended without the expected ${type}`);
      await once(this.#changes, "change");
    }
  }

  async ends(status: TurnEnding): Promise<TurnRecord> {
    const record = await this.record;
    assert.equal(record.status, status, `The turn is ${record.status}, not ${status}. ${record.error?.message ?? ""}`);
    return record;
  }

  async fails(code: ErrorCode): Promise<TurnRecord> {
    const record = await this.ends("failed");
    assert.equal(record.error?.code, code);
    return record;
  }

  async #follow(): Promise<TurnRecord> {
    try {
      for await (const event of this.turn) {
        this.events.push(event);
        this.#changes.emit("change");
      }
    } finally {
      this.#over = true;
      this.#changes.emit("change");
    }
    const record = await this.turn.result();
    checkGrammar(this.events, record);
    return record;
  }
}
