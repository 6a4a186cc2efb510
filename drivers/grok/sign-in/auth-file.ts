import { posix } from "node:path";
import { JsonObject, readFileIfPresent } from "agent-drover/driver";
import { z } from "zod";
import type { GrokAgent } from "../settings.ts";

export const AUTH_FILE = ".grok/auth.json";

const Entry = z.looseObject({
  key: z.string().min(1),
  user_id: z.string(),
  email: z.string().nullish(),
  expires_at: z.string().nullish(),
});
export type AuthEntry = z.infer<typeof Entry>;

/** Nothing once the vendor has refused to renew the sign-in, since Grok then deletes it. */
export async function readAuth(agent: GrokAgent): Promise<AuthEntry | undefined> {
  return (await readEntries(agent))[0]?.[1];
}

/** Grok 1.0.41 has no request for renewing a token, but renews an expired one as it starts. */
export function expireAuth(agent: GrokAgent): Promise<void> {
  return writeAmended(agent, pathOf(agent), { expires_at: new Date(0).toISOString() });
}

/** Copies the sign-in into another home of Grok's, without its refresh token. */
export function lendAuth(agent: GrokAgent, grokHome: string): Promise<void> {
  return writeAmended(agent, posix.join(grokHome, "auth.json"), { refresh_token: undefined });
}

async function writeAmended(agent: GrokAgent, path: string, fields: JsonObject): Promise<void> {
  const entries = (await readEntries(agent)).map(([scope, entry]) => [scope, { ...entry, ...fields }]);
  await agent.workspace.files.write(path, JSON.stringify(Object.fromEntries(entries)), { mode: 0o600 });
}

/** By issuer and client. A room only ever signs in to one. */
async function readEntries(agent: GrokAgent): Promise<[string, AuthEntry][]> {
  const text = String(await readFileIfPresent(agent.workspace, pathOf(agent)));
  try {
    return Object.entries(JsonObject.parse(JSON.parse(text))).map(([scope, entry]) => [scope, Entry.parse(entry)]);
  } catch {
    // The error's message might quote the file, tokens and all.
    return [];
  }
}

function pathOf({ home }: GrokAgent): string {
  return posix.join(home, AUTH_FILE);
}
