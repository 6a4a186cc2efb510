import type { z } from "zod";
import type { Host } from "../host/host.ts";

/** What an operation knows of the request besides its input. */
export interface Invocation {
  /** Aborts when the caller is gone. */
  readonly signal: AbortSignal;
  /** The same for every try of a request that has an idempotency key. */
  readonly idSeed?: string;
}

interface Described<Input extends z.ZodObject, Output> {
  readonly summary: string;
  readonly input: Input;
  readonly output: z.ZodType<Output>;
}

/** JSON in, JSON out. */
export interface Call<Input extends z.ZodObject = z.ZodObject, Output = unknown> extends Described<Input, Output> {
  readonly kind: "call";
  /** Default: 200. */
  readonly status?: 201 | 202 | 204;
  run(host: Host, input: z.output<Input>, invocation: Invocation): Promise<Output>;
}

/** JSON in, and a stream of `output` items in batches. What is wrong with the request is thrown before the first. */
export interface Feed<Input extends z.ZodObject = z.ZodObject, Item = unknown> extends Described<Input, Item> {
  readonly kind: "feed";
  run(host: Host, input: z.output<Input>, invocation: Invocation): Promise<AsyncIterable<Item[]>>;
}

/** Fields in, bytes out. What is wrong with the request is thrown before the first byte. */
export interface Download<Input extends z.ZodObject = z.ZodObject> extends Omit<Described<Input, never>, "output"> {
  readonly kind: "download";
  run(host: Host, input: z.output<Input>, invocation: Invocation): Promise<AsyncIterable<Uint8Array>>;
}

/** Fields and bytes in, nothing out. */
export interface Upload<Input extends z.ZodObject = z.ZodObject> extends Omit<Described<Input, never>, "output"> {
  readonly kind: "upload";
  run(host: Host, input: z.output<Input>, body: { readonly content: AsyncIterable<Uint8Array> }): Promise<void>;
}

export type Operation = Call | Feed | Download | Upload;

export function call<Input extends z.ZodObject, Output>(
  operation: Omit<Call<Input, Output>, "kind">,
): Call<Input, Output> {
  return { kind: "call", ...operation };
}

export function feed<Input extends z.ZodObject, Item>(operation: Omit<Feed<Input, Item>, "kind">): Feed<Input, Item> {
  return { kind: "feed", ...operation };
}

export function download<Input extends z.ZodObject>(operation: Omit<Download<Input>, "kind">): Download<Input> {
  return { kind: "download", ...operation };
}

export function upload<Input extends z.ZodObject>(operation: Omit<Upload<Input>, "kind">): Upload<Input> {
  return { kind: "upload", ...operation };
}

/** A feed's batches, for items that come one by one. */
export async function* singly<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item[]> {
  for await (const item of items) yield [item];
}
