import type { z } from "zod";
import { isZod, jsonSchemaOf } from "../../policy/schema.ts";
import type { Goal } from "../../port/controls.ts";
import type { StoredEvent } from "../../port/events.ts";
import type { JsonObject } from "../../port/json.ts";
import type { Page } from "../../resources/common.ts";
import type { CommandOutcome, Controls, ThreadRecord } from "../../resources/thread.ts";
import type { TurnRecord, TurnSummary } from "../../resources/turn.ts";
import type { RequestOptions, Transport } from "../transport.ts";
import type { Fields } from "./fields.ts";
import { type Turn, turnHandle } from "./turn.ts";

export type PromptOptions<Value = unknown> = Fields<"startTurn", "id" | "prompt" | "command" | "outputSchema"> &
  RequestOptions & { readonly outputSchema?: z.ZodType<Value> | JsonObject };

/** A conversation with an agent. Its fields are as they were when it was read. */
export interface Thread extends ThreadRecord {
  /** Resolves as soon as the turn is stored. */
  prompt<Value = unknown>(prompt: string, options?: PromptOptions<Value>): Promise<Turn<Value>>;
  /** Runs any of the commands that `controls` lists. One of kind `turn` comes back with its turn. */
  command(name: string, args?: string): Promise<CommandOutcome & { readonly turn?: Turn }>;
  /** Every turn's events, without end: abort `signal` or leave the loop. */
  events(options?: { readonly after?: number; readonly signal?: AbortSignal }): AsyncIterable<StoredEvent>;
  listTurns(query?: Fields<"listTurns">): Promise<Page<TurnSummary>>;
  fork(options?: Fields<"forkThread">, request?: RequestOptions): Promise<Thread>;
  /** Resolves when it is done. Aborting `signal` cancels it. */
  compact(request?: RequestOptions): Promise<TurnRecord>;
  controls(): Promise<Controls>;
  goal(): Promise<Goal | undefined>;
  controlGoal(action: "pause" | "clear"): Promise<Goal | undefined>;
  /** In force from the next turn. `null` clears a field. */
  update(patch: Fields<"updateThread">): Promise<Thread>;
  delete(): Promise<void>;
}

export function threadHandle(transport: Transport, record: ThreadRecord): Thread {
  const { id } = record;

  async function prompt<Value>(text: string, options: PromptOptions<Value> = {}): Promise<Turn<Value>> {
    const { signal, idempotencyKey, outputSchema: given, ...fields } = options;
    const schema = given && isZod(given) ? (given as z.ZodType<Value>) : undefined;
    const outputSchema = schema ? jsonSchemaOf(schema, "outputSchema") : (given as JsonObject | undefined);
    const input = { ...fields, id, prompt: text, outputSchema };
    return turnHandle(transport, await transport.call("startTurn", input, { signal, idempotencyKey }), schema);
  }

  return {
    ...record,
    prompt,
    command: async (name, args) => {
      const outcome = await transport.call("runCommand", { id, name, args });
      return outcome.turnId
        ? { ...outcome, turn: turnHandle(transport, { id: outcome.turnId, threadId: id }) }
        : outcome;
    },
    events: ({ after, signal } = {}) => transport.feed("followThread", { id, after }, { signal }),
    listTurns: (query) => transport.call("listTurns", { ...query, id }),
    fork: async (options, request) =>
      threadHandle(transport, await transport.call("forkThread", { ...options, id }, request)),
    compact: (request) => transport.call("compactThread", { id }, request),
    controls: () => transport.call("getControls", { id }),
    goal: async () => (await transport.call("getGoal", { id })).goal,
    controlGoal: async (action) => (await transport.call("controlGoal", { id, action })).goal,
    update: async (patch) => threadHandle(transport, await transport.call("updateThread", { ...patch, id })),
    delete: () => transport.call("deleteThread", { id }),
  };
}
