import type { Credential } from "../../api/types.ts";
import { describeQuotaWindow } from "../../chat/describe.ts";
import { hasCode } from "../../port/errors.ts";
import { harmless } from "./text.ts";

/** Whom a credential is signed in as, and its quota, as far as the runtime says. */
export async function describeAccount(credential: Credential): Promise<string> {
  if (credential.kind === "api_key") return "An API key, which has no account or quota to show.";
  if (credential.status !== "ready") return `The sign-in is ${credential.status.replace("_", " ")}.`;
  const { email, plan } = (await credential.account().catch(ifNotReported)) ?? {};
  const quota = await credential.quota().catch(ifNotReported);
  const lines = [
    `Signed in to ${credential.runtime}${email ? ` as ${email}` : ""}${plan ? ` (${plan})` : ""}.`,
    ...(quota?.windows.map(describeQuotaWindow) ?? []),
    ...(quota?.limitReached ? ["The limit is reached."] : []),
  ];
  return harmless(lines.join("\n"));
}

function ifNotReported(error: unknown): undefined {
  if (!hasCode(error, "unsupported") && !hasCode(error, "quota_unavailable")) throw error;
}
