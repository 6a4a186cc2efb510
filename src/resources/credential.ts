import { z } from "zod";
import { ById, labelFields, labelPatchFields, listFields, resourceFields } from "./common.ts";

export const ApiKey = z
  .string()
  .trim()
  .min(1)
  .max(8192)
  .regex(/^[\x21-\x7e]*$/, "must be one word of printable ASCII")
  .describe("Encrypted at rest, never returned, and never put into a workspace.");

export const NewCredential = z.strictObject({ ...labelFields, apiKey: ApiKey });
export type NewCredential = z.infer<typeof NewCredential>;

export const CredentialPatch = ById.extend({ ...labelPatchFields, apiKey: ApiKey.optional() });
export type CredentialPatch = z.infer<typeof CredentialPatch>;

export const CredentialQuery = z.strictObject(listFields);
export type CredentialQuery = z.infer<typeof CredentialQuery>;

export const CredentialKind = z.enum(["api_key", "sign_in"]);
export type CredentialKind = z.infer<typeof CredentialKind>;

export const CredentialRecord = z.object({ ...resourceFields, kind: CredentialKind });
export type CredentialRecord = z.infer<typeof CredentialRecord>;
