import { DroverError } from "../port/errors.ts";

/** What can be uploaded. A Node stream is an async iterable. */
export type Content = string | Uint8Array | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array | string>;

export function isStream(content: Content): content is Exclude<Content, string | Uint8Array | Blob> {
  if (typeof content === "string" || content instanceof Uint8Array || content instanceof Blob) return false;
  if (content instanceof ReadableStream || Symbol.asyncIterator in Object(content)) return true;
  throw new DroverError("invalid_request", "A file's content must be a string, a Uint8Array, a Blob or a stream.");
}

/** A stream that takes from its source no faster than it is read, and ends the source when it is cancelled. */
export function streamOf(content: Content): ReadableStream<Uint8Array> {
  if (!isStream(content)) return new Blob([content as string | Blob]).stream();
  if (content instanceof ReadableStream) return content;
  const chunks = content[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(typeof value === "string" ? new TextEncoder().encode(value) : value);
    },
    cancel: async () => void (await chunks.return?.()),
  });
}

/** Unlike `Response.text`, it keeps a byte order mark, so that what is read can be written back. */
export async function textOf(bytes: ReadableStream<Uint8Array>): Promise<string> {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(await new Response(bytes).arrayBuffer());
}
