import { DroverError, Masker, scrub } from "agent-drover/driver";

export interface Endpoint {
  /** As OpenAI's own SDK would take it, such as `http://localhost:11434/v1`. */
  readonly baseUrl: string;
  readonly apiKey?: string;
  /** Absent or 0: no limit. */
  readonly maxRequestBytes?: number;
  readonly maxResponseBytes?: number;
}

/** A `fetch` that keeps to the endpoint's limits, follows no redirect, and keeps the key out of replies. */
export function endpointFetch({ apiKey, maxRequestBytes, maxResponseBytes }: Endpoint): typeof fetch {
  return async (url, init) => {
    const bytes = maxRequestBytes && typeof init?.body === "string" ? Buffer.byteLength(init.body) : 0;
    if (maxRequestBytes && bytes > maxRequestBytes)
      throw new DroverError("too_large", `The request has ${bytes} bytes, and maxRequestBytes is ${maxRequestBytes}.`);

    let response = await fetch(url, { ...init, redirect: "manual" });
    if (maxResponseBytes && response.body)
      response = new Response(response.body.pipeThrough(limitBytes(maxResponseBytes)), response);
    if (!response.body || !apiKey) return response;
    const body = response.ok ? response.body.pipeThrough(mask(apiKey)) : scrub(await response.text(), apiKey);
    return new Response(body, response);
  };
}

function mask(secret: string): TransformStream<Uint8Array, Uint8Array> {
  const masker = new Masker([secret]);
  return new TransformStream({
    transform: (chunk, controller) => controller.enqueue(masker.push(chunk)),
    flush: (controller) => controller.enqueue(masker.rest),
  });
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
