import type { CredentialRecord } from "../../resources/credential.ts";
import type { Transport } from "../transport.ts";
import type { Fields } from "./fields.ts";

/** An API key or a sign-in that agents can share. Its secret is never given back. */
export interface Credential extends CredentialRecord {
  /** A new key is refused while a turn runs on the old one. */
  update(patch: Fields<"updateCredential">): Promise<Credential>;
  delete(): Promise<void>;
}

export function credentialHandle(transport: Transport, record: CredentialRecord): Credential {
  const { id } = record;
  return {
    ...record,
    update: async (patch) => credentialHandle(transport, await transport.call("updateCredential", { ...patch, id })),
    delete: () => transport.call("deleteCredential", { id }),
  };
}
