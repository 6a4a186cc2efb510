import { z } from "zod";
import { ById, pageOf } from "../../resources/common.ts";
import { CredentialPatch, CredentialQuery, CredentialRecord, NewCredential } from "../../resources/credential.ts";
import { call } from "../operation.ts";

export const credentialOperations = {
  createCredential: call({
    summary: "Store a credential",
    status: 201,
    input: NewCredential,
    output: CredentialRecord,
    run: (host, input) => host.credentials.create(input),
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
    run: (host, { id }) => host.credentials.delete(id),
  }),
};
