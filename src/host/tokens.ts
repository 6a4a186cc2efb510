import { createHash, randomBytes } from "node:crypto";
import type { Page } from "../resources/common.ts";
import type { IssuedToken, NewToken, Token, TokenQuery } from "../resources/token.ts";
import type { Store } from "../store/store.ts";
import type { TokenRow } from "../store/tables.ts";
import { newId } from "./ids.ts";
import type { Wakeups } from "./wakeups.ts";

/** A timer cannot be set for a year. */
const RECHECK_MS = 60 * 60_000;

/** Bearer tokens that reach less than the operator's. */
export class Tokens {
  readonly #store: Store;
  readonly #wakeups: Wakeups;

  constructor({ store, wakeups }: { store: Store; wakeups: Wakeups }) {
    this.#store = store;
    this.#wakeups = wakeups;
  }

  async create({ expiresInSeconds, ...fields }: NewToken): Promise<IssuedToken> {
    const { tokens, agents, threads } = this.#store;
    if (fields.agentId) await agents.get(fields.agentId);
    if (fields.threadId) await threads.get(fields.threadId);
    await tokens.delete({ expiresAt: { below: new Date().toISOString() } });
    const id = newId("tok");
    const token = `${id}.${randomBytes(32).toString("base64url")}`;
    const expiresAt = new Date(Date.now() + expiresInSeconds * 1000).toISOString();
    return { ...present(await tokens.insert({ id, ...fields, expiresAt, digest: digest(token) })), token };
  }

  list(query: TokenQuery): Promise<Page<Token>> {
    return this.#store.tokens.page(query, present);
  }

  async revoke(id: string): Promise<void> {
    await this.#store.tokens.get(id);
    await this.#store.tokens.delete({ id });
    this.#wakeups.notify(id);
  }

  /** Nothing for a secret that is unknown, revoked or expired. */
  async verify(secret: string): Promise<Token | undefined> {
    const row = /^tok_\w+\./.test(secret) ? await this.#store.tokens.find(secret.split(".")[0] ?? "") : undefined;
    return row?.digest === digest(secret) && Date.parse(row.expiresAt) > Date.now() ? present(row) : undefined;
  }

  /** Resolves when the token is revoked or expires. */
  async lapse({ id, expiresAt }: Token, signal: AbortSignal): Promise<void> {
    const isRevoked = async (): Promise<true | undefined> => ((await this.#store.tokens.find(id)) ? undefined : true);
    for (let leftMs = 1; leftMs > 0; leftMs = Date.parse(expiresAt) - Date.now()) {
      if (await this.#wakeups.within(id, isRevoked, { ms: Math.min(leftMs, RECHECK_MS), signal })) return;
    }
  }
}

function present({ id, owner, agentId, threadId, actor, createdAt, expiresAt }: TokenRow): Token {
  return { id, owner, agentId, threadId, actor, createdAt, expiresAt };
}

function digest(secret: string): string {
  return createHash("sha256").update(secret).digest("base64url");
}
