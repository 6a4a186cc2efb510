import { Failure } from "../port/errors.ts";
import type { Page, Patch } from "../resources/common.ts";
import type { CredentialPatch, CredentialQuery, CredentialRecord, NewCredential } from "../resources/credential.ts";
import type { Queries, Store } from "../store/store.ts";
import type { NewRow } from "../store/table.ts";
import type { CredentialRow } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import { newId } from "./ids.ts";
import { presentResource, splitLabelPatch, splitLabels } from "./resource-rows.ts";
import type { Restarts } from "./restarts.ts";
import type { Secrets } from "./secrets.ts";

/** Keeps a statement's parameters well under every database's limit. */
const AGENTS_PER_QUERY = 10_000;

export interface CredentialServices {
  readonly store: Store;
  readonly vault: Vault;
  readonly restarts: Restarts;
  readonly secrets: Secrets;
}

export class Credentials {
  readonly #services: CredentialServices;

  constructor(services: CredentialServices) {
    this.#services = services;
  }

  /** A new credential's row, unsaved. */
  draft(input: NewCredential): NewRow<CredentialRow> {
    const { vault } = this.#services;
    const [labels, { apiKey, runtime, token, settings, exposeToAgents }] = splitLabels(input);
    const row = { id: newId("crd"), ...labels, revision: 1 };
    if (apiKey) return { ...row, kind: "api_key", status: "ready", secret: vault.seal(apiKey) };
    const signIn = {
      ...row,
      kind: "sign_in",
      runtime,
      settings,
      exposure: exposeToAgents ? "agents" : undefined,
    } as const;
    return token ? { ...signIn, status: "ready", secret: vault.seal(token) } : { ...signIn, status: "signed_out" };
  }

  async get(id: string): Promise<CredentialRecord> {
    return present(await this.#services.store.credentials.get(id));
  }

  list(query: CredentialQuery): Promise<Page<CredentialRecord>> {
    return this.#services.store.credentials.page(query, present);
  }

  async update(patch: CredentialPatch): Promise<CredentialRecord> {
    const { store, vault } = this.#services;
    const [labels, { apiKey }] = splitLabelPatch(patch);
    if (apiKey === undefined) await store.credentials.update(patch.id, labels);
    else if ((await store.credentials.get(patch.id)).kind === "api_key") {
      await this.replace(patch.id, { ...labels, secret: vault.seal(apiKey) });
    } else throw new Failure("credential_incompatible", "This credential is a sign-in, and takes no apiKey.");
    return this.get(patch.id);
  }

  /** Agents that name it stay, and fail with `credential_missing` until they are given another. */
  delete(id: string): Promise<void> {
    return this.#whileUnused(id, (tx) => tx.credentials.delete({ id }));
  }

  /** Makes it another credential under the same id. */
  replace(id: string, changes: Patch<CredentialRow>): Promise<void> {
    return this.#whileUnused(id, (tx, { revision }) =>
      tx.credentials.update(id, { ...changes, revision: revision + 1 }),
    );
  }

  /** Refused while a turn runs on the credential. Afterwards no process and no agent's home holds the old one. */
  async #whileUnused(id: string, change: (tx: Queries, current: CredentialRow) => Promise<unknown>): Promise<void> {
    const { store, restarts, secrets } = this.#services;
    const [old, agents] = await store.transaction(async (tx) => {
      const current = await tx.credentials.lock(id);
      const users = await tx.agents.all({ credentialId: id });
      await refuseWhileRunning(
        tx,
        users.map((agent) => agent.id),
      );
      await change(tx, current);
      return [current, users] as const;
    });
    for (const agent of agents) await restarts.wherever(agent, secrets.exposedFiles(old));
  }
}

export async function refuseWhileRunning(tx: Queries, agentIds: readonly string[]): Promise<void> {
  for (let start = 0; start < agentIds.length; start += AGENTS_PER_QUERY) {
    const running = await tx.turns.first({
      status: "running",
      agentId: agentIds.slice(start, start + AGENTS_PER_QUERY),
    });
    if (!running) continue;
    throw new Failure("credential_busy", "A turn is running on this credential. Wait for it to end, or interrupt it.", {
      details: { turnId: running.id },
    });
  }
}

function present(row: CredentialRow): CredentialRecord {
  const { kind, status, runtime, login } = row;
  return { ...presentResource(row), kind, status, runtime, login };
}
