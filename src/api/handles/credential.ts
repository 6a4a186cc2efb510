import type { Account, Quota } from "../../port/controls.ts";
import type { CredentialRecord, Login } from "../../resources/credential.ts";
import { type RequestOptions, type Transport, WAIT_SECONDS } from "../transport.ts";
import type { Fields } from "./fields.ts";

/** An API key or a sign-in that agents can share. Its secret is never given back. */
export interface Credential extends CredentialRecord {
  /** Resolves when the pending sign-in has succeeded or failed. */
  awaitLogin(options?: Pick<RequestOptions, "signal">): Promise<Login>;
  /** Where `login.needsCode` is set. Resolves when the sign-in has succeeded or failed. */
  submitCode(code: string): Promise<Login>;
  cancelLogin(): Promise<void>;
  /** Signs in again. The present sign-in works until the new one succeeds. */
  startLogin(): Promise<Login>;
  account(): Promise<Account>;
  quota(): Promise<Quota>;
  /** Refused while a turn runs on it. */
  signOut(): Promise<Credential>;
  /** A new key is refused while a turn runs on the old one. */
  update(patch: Fields<"updateCredential">): Promise<Credential>;
  delete(): Promise<void>;
}

export function credentialHandle(transport: Transport, record: CredentialRecord): Credential {
  const { id } = record;
  return {
    ...record,
    awaitLogin: async (options) => {
      let login: Login;
      do login = await transport.call("getLogin", { id, wait: WAIT_SECONDS }, options);
      while (login.status === "pending");
      return login;
    },
    submitCode: (code) => transport.call("submitLoginCode", { id, code }),
    cancelLogin: () => transport.call("cancelLogin", { id }),
    startLogin: () => transport.call("startLogin", { id }),
    account: () => transport.call("getAccount", { id }),
    quota: () => transport.call("getQuota", { id }),
    signOut: async () => credentialHandle(transport, await transport.call("signOut", { id })),
    update: async (patch) => credentialHandle(transport, await transport.call("updateCredential", { ...patch, id })),
    delete: () => transport.call("deleteCredential", { id }),
  };
}
