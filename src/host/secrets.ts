import type { CredentialView } from "../port/context.ts";
import type { Driver } from "../port/driver.ts";
import { Failure } from "../port/errors.ts";
import type { Registry } from "../port/registry.ts";
import type { Store } from "../store/store.ts";
import type { CredentialRow, SignIn } from "../store/tables.ts";
import type { Sealed, Vault } from "../store/vault.ts";
import type { AccountRooms } from "./account-rooms.ts";
import { type Home, restoreLoginFiles } from "./login-files.ts";
import type { AgentScope } from "./scope.ts";

const REST_MS = 30_000;
const MAX_OPEN_KEYS = 100;

export interface SecretServices {
  readonly store: Store;
  readonly vault: Vault;
  readonly registry: Registry;
  readonly accountRooms: AccountRooms;
}

/** The one way from a stored credential to its secret. */
export class Secrets {
  readonly #services: SecretServices;
  /** Sign-ins whose early renewal has just failed. Trying again at once would hold up every call to the model. */
  readonly #resting = new Set<string>();
  /** Each turn and each model call needs one. */
  readonly #keys = new Map<Sealed<string>, string>();

  constructor(services: SecretServices) {
    this.#services = services;
  }

  /** Refuses an agent that lacks the credential it needs, before any process starts. */
  check({ agent, credential }: AgentScope, driver: Driver): void {
    if (credential) checkUsable(credential);
    else if (agent.credentialId) {
      throw new Failure(
        "credential_missing",
        `The agent's credential "${agent.credentialId}" was deleted. Give it another.`,
      );
    } else if (driver.caps.needsCredential && !agent.config.baseUrl) {
      throw new Failure(
        "credential_missing",
        `The ${driver.runtime} runtime needs an API key or a sign-in, and the agent has neither.`,
      );
    }
  }

  /** Decrypts now, so that a wrong encryption key fails the turn at once and by name. */
  view(credential: CredentialRow): CredentialView {
    const { vault } = this.#services;
    if (credential.secret) this.#openKey(credential.secret);
    const claims = credential.signIn && vault.open(credential.signIn).claims;
    return { kind: credential.kind, claims, reveal: async () => (await this.reveal(credential)) ?? "" };
  }

  /** The key, or the sign-in's current token. It is renewed if it is about to expire, or is the one that was `refused`. */
  async reveal(credential: CredentialRow, refused?: string): Promise<string | undefined> {
    const { store, accountRooms } = this.#services;
    if (credential.secret) return this.#openKey(credential.secret);
    const isStale = ({ accessToken, renewAt }: SignIn): boolean =>
      accessToken !== undefined &&
      (accessToken === refused || (Date.parse(renewAt ?? "") <= Date.now() && !this.#resting.has(credential.id)));
    const current = this.#signInOf(await store.credentials.get(credential.id));
    if (!isStale(current)) return current.accessToken;
    return accountRooms.exclusively(credential.id, async (row) => {
      // Whoever waited here finds the token that the first one got.
      const signIn = this.#signInOf(row);
      if (!isStale(signIn)) return signIn.accessToken;
      await accountRooms.renew(row).catch((error: unknown) => {
        // Until the endpoint refuses it, the token may well outlast the issuer's outage.
        if (signIn.accessToken === refused) throw error;
        this.#resting.add(row.id);
        setTimeout(() => this.#resting.delete(row.id), REST_MS).unref();
      });
      return this.#signInOf(await store.credentials.get(row.id)).accessToken;
    });
  }

  /** Copies a sign-in into an agent's home, if its user opted in to that. */
  async expose(credential: CredentialRow | undefined, into: Home): Promise<void> {
    if (credential?.exposure) await restoreLoginFiles(into, this.#signInOf(credential).files);
  }

  /** The paths in an agent's home that `expose` has filled. */
  exposedFiles(credential: CredentialRow | undefined): string[] {
    const signIn = credential?.exposure && credential.signIn;
    return signIn ? Object.keys(this.#services.vault.open(signIn).files) : [];
  }

  #openKey(sealed: Sealed<string>): string {
    if (this.#keys.size >= MAX_OPEN_KEYS) this.#keys.clear();
    const key = this.#keys.get(sealed) ?? this.#services.vault.open(sealed);
    this.#keys.set(sealed, key);
    return key;
  }

  #signInOf(credential: CredentialRow): SignIn {
    checkUsable(credential);
    return credential.signIn ? this.#services.vault.open(credential.signIn) : { files: {} };
  }
}

export function checkUsable({ id, status }: CredentialRow): void {
  if (status === "revoked")
    throw new Failure("credential_revoked", `The vendor ended the sign-in of "${id}". Sign in again.`);
  if (status === "signed_out")
    throw new Failure("credential_missing", `Nobody is signed in to the credential "${id}". Sign in first.`);
}

/** A sign-in is for one vendor, and must never be sent to another. */
export function checkFit({ id, runtime: own }: CredentialRow, runtime: string): void {
  if (own === undefined || own === runtime) return;
  throw new Failure(
    "credential_incompatible",
    `The credential "${id}" is a sign-in to ${own}, which ${runtime} cannot use.`,
  );
}
