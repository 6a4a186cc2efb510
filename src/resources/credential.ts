import { z } from "zod";
import { JsonObject } from "../port/json.ts";
import { ById, Label, labelFields, labelPatchFields, listFields, resourceFields } from "./common.ts";

export const ApiKey = z
  .string()
  .trim()
  .min(1)
  .max(8192)
  .regex(/^[\x21-\x7e]*$/, "must be one word of printable ASCII")
  .describe("Encrypted at rest, never returned, and never put into a workspace.");

export const NewCredential = z
  .strictObject({
    ...labelFields,
    apiKey: ApiKey.optional(),
    runtime: Label.optional().describe("Sign in to this runtime. The reply's `login` says what the person must do."),
    token: ApiKey.optional().describe("With `runtime`: a long-lived sign-in token, in place of signing in."),
    settings: JsonObject.optional().describe("With `runtime`: the runtime's own fields, as for an agent."),
    exposeToAgents: z
      .boolean()
      .optional()
      .describe("Needed for a runtime that cannot sign in through the key broker: its agents can then read the login."),
  })
  .refine(({ apiKey, runtime }) => !apiKey !== !runtime, "Give either apiKey or a runtime to sign in to")
  .refine(
    ({ runtime, token, settings, exposeToAgents }) => runtime || !(token || settings || exposeToAgents),
    "token, settings and exposeToAgents go with runtime",
  );
export type NewCredential = z.infer<typeof NewCredential>;

export const CredentialPatch = ById.extend({ ...labelPatchFields, apiKey: ApiKey.optional() });
export type CredentialPatch = z.infer<typeof CredentialPatch>;

export const CredentialQuery = z.strictObject(listFields);
export type CredentialQuery = z.infer<typeof CredentialQuery>;

export const CredentialKind = z.enum(["api_key", "sign_in"]);
export type CredentialKind = z.infer<typeof CredentialKind>;

export const CredentialStatus = z
  .enum(["ready", "signed_out", "revoked"])
  .describe("`signed_out`: nobody has signed in yet, or someone signed out. `revoked`: the vendor ended the sign-in.");
export type CredentialStatus = z.infer<typeof CredentialStatus>;

export const Login = z.object({
  status: z
    .enum(["pending", "success", "error", "unknown"])
    .describe("`unknown`: none was begun, or a restart lost it."),
  verificationUrl: z.string().optional().describe("The page for the person to open."),
  userCode: z.string().optional().describe("The code to confirm there."),
  needsCode: z.boolean().optional().describe("The page shows a code instead, which has to be sent back here."),
  error: z.string().optional(),
});
export type Login = z.infer<typeof Login>;

export const CredentialRecord = z.object({
  ...resourceFields,
  kind: CredentialKind,
  status: CredentialStatus,
  runtime: z.string().optional(),
  login: Login.optional(),
});
export type CredentialRecord = z.infer<typeof CredentialRecord>;
