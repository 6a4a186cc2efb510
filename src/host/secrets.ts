import type { CredentialView } from "../port/context.ts";
import type { Driver } from "../port/driver.ts";
import { Failure } from "../port/errors.ts";
import type { CredentialRow } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import type { AgentScope } from "./scope.ts";

/** The one way from a stored credential to its secret. */
export class Secrets {
  readonly #vault: Vault;

  constructor({ vault }: { vault: Vault }) {
    this.#vault = vault;
  }

  /** Refuses an agent that lacks the credential it needs, before any process starts. */
  check({ agent, credential }: AgentScope, driver: Driver): void {
    if (agent.credentialId && !credential) {
      throw new Failure(
        "credential_missing",
        `The agent's credential "${agent.credentialId}" was deleted. Give it another.`,
      );
    }
    if (!credential && driver.caps.needsCredential && !agent.config.baseUrl) {
      throw new Failure("credential_missing", `The ${driver.runtime} runtime needs an apiKey or a credentialId.`);
    }
  }

  /** Fails at once for a credential that cannot be used, rather than at the first model call. */
  async view(credential: CredentialRow): Promise<CredentialView> {
    const secret = await this.reveal(credential, { refresh: false });
    return { kind: credential.kind, reveal: async () => secret };
  }

  async reveal(credential: CredentialRow, _options: { refresh: boolean }): Promise<string> {
    if (credential.secret) return this.#vault.open(credential.secret);
    throw new Failure("credential_revoked", `The credential "${credential.id}" was signed out.`);
  }
}
