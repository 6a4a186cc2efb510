import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { onAbort } from "../../port/abort.ts";
import type { Logger } from "../../port/log.ts";
import type { FeedEntry } from "../../resources/feed.ts";
import { WebhookEventType } from "../../resources/webhook.ts";
import type { ResendRow, WebhookRow } from "../../store/tables.ts";
import { keepRunning } from "../chores.ts";
import type { Feeds } from "../feeds.ts";
import { post } from "./post.ts";
import { WEBHOOKS_CHANGED, type WebhookServices } from "./webhooks.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
/** The schedule that Standard Webhooks suggests: about three days in all. */
const RESEND_AFTER_MS = [5000, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 24 * HOUR];
const GIVEN_UP_KEPT_MS = 30 * 24 * HOUR;
const AT_ONCE = 16;
const GONE = 410;
/** A webhook that takes few events notes its place this often, so that a restart does not scan the feed again. */
const MAX_UNNOTED = 10_000;

export interface SenderServices extends WebhookServices {
  readonly feeds: Feeds;
  readonly log: Logger;
}

/** Serves the active webhooks until `signal` aborts, and starts over when one is added, changed or removed. */
export async function sendWebhooks(services: SenderServices, signal: AbortSignal): Promise<void> {
  const { store, wakeups, log } = services;
  const active = (): Promise<WebhookRow[]> => store.webhooks.all({ status: "active" });
  const settingsOf = (rows: WebhookRow[]): unknown => rows.map(({ id, url, types }) => [id, url, types]);
  while (true) {
    const webhooks = await active();
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    using _listening = onAbort(signal, () => stop.abort());
    const work = webhooks.flatMap((webhook) => {
      const sender = new Sender(services, webhook, stop.signal);
      const options = { what: "Sending webhooks", log, signal: stop.signal };
      return [keepRunning(() => sender.sendNew(), options), keepRunning(() => sender.resendDue(), options)];
    });
    const changed = async (): Promise<true | undefined> =>
      isDeepStrictEqual(settingsOf(await active()), settingsOf(webhooks)) ? undefined : true;
    await wakeups.until(WEBHOOKS_CHANGED, changed, signal).finally(() => {
      stop.abort();
      return Promise.all(work);
    });
  }
}

/** At least once: the cursor moves only after an entry was taken, or was stored for another try. */
class Sender {
  readonly #services: SenderServices;
  readonly #webhook: WebhookRow;
  readonly #signal: AbortSignal;

  constructor(services: SenderServices, webhook: WebhookRow, signal: AbortSignal) {
    this.#services = services;
    this.#webhook = webhook;
    this.#signal = signal;
  }

  /** A thread's events go one after another. Different threads' go side by side. */
  async sendNew(): Promise<void> {
    const { store, feeds } = this.#services;
    const { id, owner, types = WebhookEventType.options, sentUpTo } = await store.webhooks.get(this.#webhook.id);
    let noted = sentUpTo;
    for await (const { entries, cursor } of feeds.pages({ after: sentUpTo, types, owner }, this.#signal)) {
      if (entries.length === 0 && cursor - noted < MAX_UNNOTED) continue;
      const threads = new Set(entries.map(({ event }) => event.threadId)).values();
      const lane = async (): Promise<void> => {
        for (const threadId of threads) {
          for (const entry of entries) if (entry.event.threadId === threadId) await this.#attempt(entry);
        }
      };
      await allEnded(Array.from({ length: AT_ONCE }, lane));
      await store.webhooks.update(id, { sentUpTo: cursor });
      noted = cursor;
    }
  }

  async resendDue(): Promise<void> {
    const { store, wakeups } = this.#services;
    const webhookId = this.#webhook.id;
    const dueBy = (time: number): Promise<ResendRow[]> =>
      store.resends.all({ webhookId, dueAt: { below: new Date(time).toISOString() } }, { by: "dueAt", limit: AT_ONCE });
    while (true) {
      await store.resends.delete({
        webhookId,
        dueAt: null,
        updatedAt: { below: new Date(Date.now() - GIVEN_UP_KEPT_MS).toISOString() },
      });
      for (let due = await dueBy(Date.now()); due.length > 0; due = await dueBy(Date.now()))
        await allEnded(due.map((resend) => this.#resend(resend)));

      const horizon = Date.now() + HOUR;
      const [next] = await dueBy(horizon);
      const sooner = async (): Promise<true | undefined> =>
        (await dueBy(horizon))[0]?.id === next?.id ? undefined : true;
      const ms = (next?.dueAt ? Date.parse(next.dueAt) : horizon) + 1 - Date.now();
      await wakeups.within(webhookId, sooner, { ms: Math.max(ms, 0), signal: this.#signal });
    }
  }

  async #resend(resend: ResendRow): Promise<void> {
    const { store } = this.#services;
    const entry = await store.feed.find(resend.entryId);
    if (!entry || (await this.#attempt(entry, resend.attempts))) await store.resends.delete({ id: resend.id });
  }

  /** True if it was taken. */
  async #attempt(entry: FeedEntry, earlier = 0): Promise<boolean> {
    const { store, vault, wakeups, log } = this.#services;
    const { id: webhookId, url, secret } = this.#webhook;
    const refusal = await post({ url, secret: vault.open(secret) }, entry, this.#signal);
    if (!refusal) return true;

    const delayMs = RESEND_AFTER_MS[earlier];
    const dueAt = delayMs === undefined ? undefined : new Date(Date.now() + delayMs).toISOString();
    const row = {
      id: `${webhookId}_${entry.id}`,
      webhookId,
      entryId: entry.id,
      attempts: earlier + 1,
      error: refusal.error,
    };
    if (!(await store.resends.update(row.id, { ...row, dueAt: dueAt ?? null })))
      await store.resends.insert({ ...row, dueAt });
    log.warn({ webhookId, entryId: entry.id, error: refusal.error, dueAt }, "A webhook was not taken");
    if (refusal.status === GONE) await store.webhooks.update(webhookId, { status: "disabled" });
    wakeups.notify(refusal.status === GONE ? WEBHOOKS_CHANGED : webhookId);
    return false;
  }
}

/** Like `Promise.all`, but nothing is still running when it rejects. */
async function allEnded(work: readonly Promise<void>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}
