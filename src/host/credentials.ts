import { Failure } from "../port/errors.ts";
import type { Supervisor } from "../process/supervisor.ts";
import type { Page } from "../resources/common.ts";
import type { CredentialPatch, CredentialQuery, CredentialRecord, NewCredential } from "../resources/credential.ts";
import type { Queries, Store } from "../store/store.ts";
import type { NewRow } from "../store/table.ts";
import type { CredentialRow } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import { newId } from "./ids.ts";
import { presentResource, splitLabelPatch, splitLabels } from "./resource-rows.ts";

export interface CredentialServices {
  readonly store: Store;
  readonly vault: Vault;
  readonly supervisor: Supervisor;
}

export class Credentials {
  readonly #services: CredentialServices;

  constructor(services: CredentialServices) {
    this.#services = services;
  }

  /** A new credential's row, unsaved. */
  draft(input: NewCredential): NewRow<CredentialRow> {
    const [labels, { apiKey }] = splitLabels(input);
    return { id: newId("crd"), ...labels, kind: "api_key", secret: this.#services.vault.seal(apiKey), revision: 1 };
  }

  async create(input: NewCredential): Promise<CredentialRecord> {
    return present(await this.#services.store.credentials.insert(this.draft(input)));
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
    else {
      await this.#replace(patch.id, (tx, { revision }) =>
        tx.credentials.update(patch.id, {
          ...labels,
          kind: "api_key",
          secret: vault.seal(apiKey),
          revision: revision + 1,
        }),
      );
    }
    return this.get(patch.id);
  }

  /** Agents that name it stay, and fail with `credential_missing` until they are given another. */
  delete(id: string): Promise<void> {
    return this.#replace(id, (tx) => tx.credentials.delete({ id }));
  }

  /** Refused while a turn runs on the credential. Afterwards no process holds the old one. */
  async #replace(id: string, change: (tx: Queries, current: CredentialRow) => Promise<unknown>): Promise<void> {
    const agentIds = await this.#services.store.transaction(async (tx) => {
      const current = await tx.credentials.lock(id);
      const users = (await tx.agents.all({ credentialId: id })).map((agent) => agent.id);
      await refuseWhileRunning(tx, users);
      await change(tx, current);
      return new Set(users);
    });
    await this.#services.supervisor.close(({ agentId }) => agentIds.has(agentId));
  }
}

export async function refuseWhileRunning(tx: Queries, agentIds: readonly string[]): Promise<void> {
  const running = await tx.turns.first({ status: "running", agentId: agentIds });
  if (!running) return;
  throw new Failure("credential_busy", "A turn is running on this credential. Wait for it to end, or interrupt it.", {
    details: { turnId: running.id },
  });
}

function present(row: CredentialRow): CredentialRecord {
  return { ...presentResource(row), kind: row.kind };
}
