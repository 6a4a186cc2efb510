import { createHmac } from "node:crypto";
import { onAbort } from "../../port/abort.ts";
import { messageOf } from "../../port/errors.ts";
import type { FeedEntry } from "../../resources/feed.ts";

const TIMEOUT_MS = 15_000;

export interface Refusal {
  readonly error: string;
  readonly status?: number;
}

/** One request, as Standard Webhooks 1.0 specifies. Returns nothing if it was taken. */
export async function post(
  { url, secret }: { readonly url: string; readonly secret: string },
  entry: FeedEntry,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  const { type, at, threadId, id: eventId } = entry.event;
  const [id, timestamp] = [`evt_${threadId}_${eventId}`, String(Math.floor(Date.now() / 1000))];
  const body = JSON.stringify({ type, timestamp: at, data: entry });
  const key = Buffer.from(secret.slice("whsec_".length), "base64");
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`,
  };

  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(new Error(`no reply within ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
  using _listening = onAbort(signal, () => giveUp.abort());
  try {
    const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal: giveUp.signal });
    await response.body?.cancel();
    return response.ok ? undefined : { error: `HTTP ${response.status}`, status: response.status };
  } catch (error) {
    signal.throwIfAborted();
    return { error: messageOf(error instanceof Error ? (error.cause ?? error) : error) };
  } finally {
    clearTimeout(timer);
  }
}
