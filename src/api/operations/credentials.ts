import { z } from "zod";
import { Account, Quota } from "../../port/controls.ts";
import { ById, ByIdAwaited, pageOf } from "../../resources/common.ts";
import {
  CredentialPatch,
  CredentialQuery,
  CredentialRecord,
  Login,
  NewCredential,
} from "../../resources/credential.ts";
import { call } from "../operation.ts";

export const credentialOperations = {
  createCredential: call({
    summary: "Store an API key, or begin signing in to a runtime",
    status: 201,
    input: NewCredential,
    output: CredentialRecord,
    run: (host, input) => host.accounts.create(input),
  }),
  listCredentials: call({
    summary: "List credentials",
    input: CredentialQuery,
    output: pageOf(CredentialRecord),
    run: (host, query) => host.credentials.list(query),
  }),
  getCredential: call({
    summary: "Read a credential",
    input: ById,
    output: CredentialRecord,
    run: (host, { id }) => host.credentials.get(id),
  }),
  updateCredential: call({
    summary: "Change a credential. A new key is refused while a turn runs on the old one",
    input: CredentialPatch,
    output: CredentialRecord,
    run: (host, patch) => host.credentials.update(patch),
  }),
  deleteCredential: call({
    summary: "Delete a credential, unless a turn is running on it",
    status: 204,
    input: ById,
    output: z.void(),
    run: (host, { id }) => host.accounts.delete(id),
  }),
  startLogin: call({
    summary: "Sign in again. The present sign-in works until the new one succeeds",
    status: 202,
    input: ById,
    output: Login,
    run: (host, { id }) => host.accounts.startLogin(id),
  }),
  getLogin: call({
    summary: "How the latest sign-in stands",
    input: ByIdAwaited,
    output: Login,
    run: (host, { id, wait }, { signal }) => host.accounts.logins.read(id, { ms: wait * 1000, signal }),
  }),
  submitLoginCode: call({
    summary: "Send back the code that the vendor's page showed",
    input: ById.extend({ code: z.string().trim().min(1).max(4096) }),
    output: Login,
    run: (host, { id, code }, { signal }) => host.accounts.logins.submitCode(id, code, signal),
  }),
  cancelLogin: call({
    summary: "Cancel a sign-in that is pending",
    status: 204,
    input: ById,
    output: z.void(),
    run: (host, { id }) => host.accounts.logins.cancel(id),
  }),
  getAccount: call({
    summary: "Whom a credential is signed in as",
    input: ById,
    output: Account,
    run: (host, { id }, { signal }) => host.accounts.account(id, signal),
  }),
  getQuota: call({
    summary: "How much of the account's allowance is used",
    input: ById,
    output: Quota,
    run: (host, { id }, { signal }) => host.accounts.quota(id, signal),
  }),
  signOut: call({
    summary: "End a sign-in, unless a turn is running on it",
    input: ById,
    output: CredentialRecord,
    run: (host, { id }, { signal }) => host.accounts.signOut(id, signal),
  }),
};
