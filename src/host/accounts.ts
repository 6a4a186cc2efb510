import type { Account, Quota } from "../port/controls.ts";
import { DroverError, Failure, hasCode, messageOf } from "../port/errors.ts";
import type { CredentialRecord, Login, NewCredential } from "../resources/credential.ts";
import type { CredentialRow } from "../store/tables.ts";
import type { Credentials } from "./credentials.ts";
import { type LoginServices, Logins } from "./logins.ts";
import { atHolder } from "./replicas/at-holder.ts";
import type { Replicas } from "./replicas/replicas.ts";
import { checkUsable } from "./secrets.ts";

export interface AccountServices extends LoginServices {
  readonly credentials: Credentials;
  readonly replicas?: Replicas;
}

/** The vendor's side of a credential: signing in and out, the account and its quota. */
export class Accounts {
  readonly logins: Logins;
  readonly #services: AccountServices;

  constructor(services: AccountServices) {
    this.#services = services;
    this.logins = new Logins(services);
  }

  /** A sign-in that cannot begin leaves no credential behind. */
  async create(input: NewCredential): Promise<CredentialRecord> {
    const { store, registry, credentials, replicas } = this.#services;
    const isBrokered = input.runtime === undefined || registry.require(input.runtime, "login").token !== undefined;
    if (!isBrokered && !input.exposeToAgents) {
      const exposure = "its login would be copied into each agent's home, where a prompt can read it";
      throw new DroverError(
        "invalid_request",
        `${input.runtime} cannot sign in through the key broker: ${exposure}. To accept that, set exposeToAgents.`,
      );
    }
    const { id, status } = await store.credentials.insert(
      credentials.draft({ ...input, exposeToAgents: !isBrokered && !input.token }),
    );
    try {
      // Whoever takes the credential's lease drops a pending sign-in, so one must begin under that lease.
      const errand = { name: "startLogin", input: { id }, here: () => this.startLogin(id) };
      if (status === "signed_out") await atHolder(replicas, { id }, errand);
    } catch (error) {
      await store.credentials.delete({ id });
      throw error;
    }
    return credentials.get(id);
  }

  async startLogin(id: string): Promise<Login> {
    return this.logins.start(requireSignIn(await this.#services.store.credentials.get(id)));
  }

  account(id: string, signal: AbortSignal): Promise<Account> {
    return this.#askVendor(id, (credential) => {
      const reader = this.#services.registry.require(requireSignIn(credential).runtime, "account");
      if (!credential.signIn) return { signedIn: credential.status === "ready" };
      return this.#services.accountRooms.visit(credential, (agent) => reader.read(agent, signal));
    });
  }

  quota(id: string, signal: AbortSignal): Promise<Quota> {
    return this.#askVendor(id, (credential) => {
      const reader = this.#services.registry.require(requireSignIn(credential).runtime, "quota");
      checkUsable(credential);
      if (!credential.signIn) throw new Failure("quota_unavailable", "A sign-in by token reports no quota.");
      return this.#services.accountRooms.visit(credential, (agent) => reader.read(agent, signal));
    });
  }

  /** The sign-in is gone from here even if the vendor cannot be told. */
  async signOut(id: string, signal: AbortSignal): Promise<CredentialRecord> {
    const { store, registry, accountRooms, credentials, log } = this.#services;
    const { runtime } = requireSignIn(await store.credentials.get(id));
    await this.logins.cancel(id);
    await accountRooms.exclusively(id, async (credential) => {
      await credentials.replace(id, { status: "signed_out", signIn: null, secret: null, login: null });
      const purger = registry.find(runtime, "signOut");
      if (!purger || !credential.signIn) return;
      await accountRooms
        .visit(credential, (agent) => purger.signOut(agent, signal))
        .catch((error: unknown) =>
          log.warn({ credentialId: id, error: messageOf(error) }, "The vendor was not told of a sign-out"),
        );
    });
    return credentials.get(id);
  }

  async delete(id: string): Promise<void> {
    const { store, credentials, accountRooms } = this.#services;
    const credential = await store.credentials.get(id);
    await credentials.delete(id);
    if (credential.kind === "api_key") return;
    await this.logins.cancel(id);
    await accountRooms.destroy(credential, "account");
  }

  /** If the vendor refuses the token, it is renewed and `ask` runs once more. */
  #askVendor<Answer>(id: string, ask: (credential: CredentialRow) => Answer | Promise<Answer>): Promise<Answer> {
    const { store, accountRooms } = this.#services;
    return accountRooms.exclusively(id, async (credential) => {
      try {
        return await ask(credential);
      } catch (error) {
        if (!hasCode(error, "auth_required")) throw error;
        await accountRooms.renew(await store.credentials.get(id));
        return ask(await store.credentials.get(id));
      }
    });
  }
}

function requireSignIn(credential: CredentialRow): CredentialRow & { runtime: string } {
  if (credential.runtime) return { ...credential, runtime: credential.runtime };
  throw new Failure(
    "credential_incompatible",
    "This credential is an API key. Only a sign-in has a login, an account and a quota.",
  );
}
