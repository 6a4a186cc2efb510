import type { z } from "zod";
import { fromZod } from "../../policy/schema.ts";
import type { StoredEvent } from "../../port/events.ts";
import type { AcceptedTurn, SteerRecord, TurnRecord } from "../../resources/turn.ts";
import { type RequestOptions, type Transport, WAIT_SECONDS } from "../transport.ts";
import { type Changing, changing } from "./workspace-changes.ts";

export type TurnOutput<Value> = Omit<TurnRecord, "output"> & { output?: Value };

/**
 * One prompt and all that follows from it. Iterate it for its events, from the first, as often as you like; leaving the
 * loop does not stop it. If the prompt was sent as a steer and handed back, this follows on to the turn it became.
 */
export interface Turn<Value = unknown> extends AsyncIterable<StoredEvent>, Changing {
  readonly id: string;
  readonly threadId: string;
  /** Set when the prompt was offered to a running turn, which `id` then names. */
  readonly steerId?: string;
  events(options?: { readonly after?: number; readonly signal?: AbortSignal }): AsyncIterable<StoredEvent>;
  /** Resolves when it has completed, failed or been interrupted. */
  result(options?: Pick<RequestOptions, "signal">): Promise<TurnOutput<Value>>;
  /** How it stands now. */
  read(): Promise<TurnRecord>;
  steer(text: string, options?: RequestOptions & { readonly actor?: string }): Promise<SteerRecord>;
  /** Stops it, or takes it out of the queue, and resolves once it has ended. */
  interrupt(): Promise<TurnRecord>;
}

export function turnHandle<Value>(
  transport: Transport,
  { id, threadId, steerId }: Omit<AcceptedTurn, "status">,
  schema?: z.ZodType<Value>,
): Turn<Value> {
  const successor = async (): Promise<Turn<Value> | undefined> => {
    const queuedTurnId = steerId && (await transport.call("getSteer", { id: steerId })).queuedTurnId;
    return queuedTurnId ? turnHandle(transport, { id: queuedTurnId, threadId }, schema) : undefined;
  };

  async function* events(options: Parameters<Turn["events"]>[0] = {}): AsyncGenerator<StoredEvent> {
    yield* transport.feed("followTurn", { id, after: options.after }, { signal: options.signal });
    yield* (await successor())?.events(options) ?? [];
  }

  async function result(options?: Pick<RequestOptions, "signal">): Promise<TurnOutput<Value>> {
    let turn: TurnRecord;
    do turn = await transport.call("getTurn", { id, wait: WAIT_SECONDS }, options);
    while (turn.status === "queued" || turn.status === "running");
    return (await successor())?.result(options) ?? typedOutput(turn, schema);
  }

  return {
    id,
    threadId,
    steerId,
    events,
    [Symbol.asyncIterator]: () => events(),
    result,
    ...changing(transport, "Turn", id),
    read: () => transport.call("getTurn", { id }),
    steer: (text, { actor, ...request } = {}) => transport.call("steerTurn", { id, text, actor }, request),
    interrupt: () => transport.call("interruptTurn", { id }),
  };
}

/** The host checked all that JSON Schema can say. A zod schema's refinements and transforms can only run here. */
function typedOutput<Value>({ output, ...turn }: TurnRecord, schema: z.ZodType<Value> | undefined): TurnOutput<Value> {
  if (output === undefined) return turn;
  if (!schema) return { ...turn, output: output as Value };
  const checked = fromZod(schema.safeParse(output));
  if (checked.ok) return { ...turn, output: checked.value };
  const message = `The reply does not match outputSchema: ${checked.problem}`;
  return { ...turn, status: "failed", stopReason: "error", error: { code: "output_invalid", message } };
}
