import { DroverError } from "agent-drover/driver";

export interface Endpoint {
  /** As OpenAI's own SDK would take it, such as `http://localhost:11434/v1`. */
  readonly baseUrl: string;
  readonly apiKey?: string;
  /** Absent or 0: no limit. */
  readonly maxRequestBytes?: number;
  readonly maxResponseBytes?: number;
}

/** A `fetch` that keeps to the endpoint's limits, follows no redirect, and keeps the key out of error bodies. */
export function endpointFetch({ apiKey, maxRequestBytes, maxResponseBytes }: Endpoint): typeof fetch {
  return async (url, init) => {
    const bytes = maxRequestBytes && typeof init?.body === "string" ? Buffer.byteLength(init.body) : 0;
    if (maxRequestBytes && bytes > maxRequestBytes)
      throw new DroverError("too_large", `The request has ${bytes} bytes, and maxRequestBytes is ${maxRequestBytes}.`);

    let response = await fetch(url, { ...init, redirect: "manual" });
    if (maxResponseBytes && response.body)
      response = new Response(response.body.pipeThrough(limitBytes(maxResponseBytes)), response);
    if (response.ok || !response.body || !apiKey) return response;
    return new Response((await response.text()).replaceAll(apiKey, "[redacted]"), response);
  };
}

function limitBytes(maxBytes: number): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller): void {
      bytes += chunk.byteLength;
      if (bytes > maxBytes) throw new DroverError("too_large", `The response passed maxResponseBytes (${maxBytes}).`);
      controller.enqueue(chunk);
    },
  });
}
