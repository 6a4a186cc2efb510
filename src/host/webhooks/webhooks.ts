import { randomBytes } from "node:crypto";
import { DroverError } from "../../port/errors.ts";
import type { Page } from "../../resources/common.ts";
import type {
  IssuedWebhook,
  NewWebhook,
  ResendQuery,
  ResendRecord,
  WebhookPatch,
  WebhookQuery,
  WebhookRecord,
} from "../../resources/webhook.ts";
import type { Store } from "../../store/store.ts";
import type { WebhookRow } from "../../store/tables.ts";
import type { Vault } from "../../store/vault.ts";
import { newId } from "../ids.ts";
import { presentResource, splitLabelPatch, splitLabels } from "../resource-rows.ts";
import type { Wakeups } from "../wakeups.ts";

/** Each reads the feed for itself. Many tenants are served by one webhook, which is told each event's owner. */
const MAX_WEBHOOKS = 100;
export const WEBHOOKS_CHANGED = "webhooks";

export interface WebhookServices {
  readonly store: Store;
  readonly vault: Vault;
  readonly wakeups: Wakeups;
}

export class Webhooks {
  readonly #services: WebhookServices;

  constructor(services: WebhookServices) {
    this.#services = services;
  }

  /** It gets the events from now on. */
  async create(input: NewWebhook): Promise<IssuedWebhook> {
    const { store, vault, wakeups } = this.#services;
    if ((await store.webhooks.count({})) >= MAX_WEBHOOKS)
      throw new DroverError("limit_reached", `There are ${MAX_WEBHOOKS} webhooks already.`);
    const [labels, fields] = splitLabels(input);
    const secret = `whsec_${randomBytes(32).toString("base64")}`;
    const state = { status: "active", secret: vault.seal(secret), sentUpTo: await store.feed.end() } as const;
    const row = await store.webhooks.insert({ id: newId("whk"), ...labels, ...fields, ...state });
    wakeups.notify(WEBHOOKS_CHANGED);
    return { ...present(row), secret };
  }

  async get(id: string): Promise<WebhookRecord> {
    return present(await this.#services.store.webhooks.get(id));
  }

  list(query: WebhookQuery): Promise<Page<WebhookRecord>> {
    return this.#services.store.webhooks.page(query, present);
  }

  async update(patch: WebhookPatch): Promise<WebhookRecord> {
    const [labels, changes] = splitLabelPatch(patch);
    await this.#services.store.webhooks.update(patch.id, { ...labels, ...changes });
    this.#services.wakeups.notify(WEBHOOKS_CHANGED);
    return this.get(patch.id);
  }

  async delete(id: string): Promise<void> {
    await this.get(id);
    await this.#services.store.webhooks.delete({ id });
    this.#services.wakeups.notify(WEBHOOKS_CHANGED);
  }

  async resends({ id, ...page }: ResendQuery): Promise<Page<ResendRecord>> {
    await this.get(id);
    return this.#services.store.resends.page({ ...page, webhookId: id }, ({ entryId, attempts, error, dueAt }) => ({
      entryId,
      attempts,
      error,
      dueAt,
    }));
  }
}

function present(row: WebhookRow): WebhookRecord {
  return { ...presentResource(row), url: row.url, types: row.types, status: row.status };
}
