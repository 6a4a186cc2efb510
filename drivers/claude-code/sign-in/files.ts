import { type AgentContext, JsonObject, parseJson, readFileIfPresent } from "agent-drover/driver";
import { z } from "zod";
import { CONFIG_FILE } from "../lease.ts";

const TOKENS_FILE = ".claude/.credentials.json";

/** The second has the account's e-mail address. */
export const LOGIN_FILES = [TOKENS_FILE, CONFIG_FILE];

/** The CLI blanks the tokens when the vendor refuses to renew them. */
const Tokens = z.looseObject({ accessToken: z.string().min(1), expiresAt: z.number() });

export async function readTokens(agent: AgentContext): Promise<z.infer<typeof Tokens> | undefined> {
  return Tokens.safeParse((await read(agent, TOKENS_FILE)).claudeAiOauth).data;
}

/** The CLI has no request for renewing a token, but renews one that has expired. */
export async function expireTokens(agent: AgentContext): Promise<void> {
  const tokens = await readTokens(agent);
  if (tokens) await amend(agent, TOKENS_FILE, { claudeAiOauth: { ...tokens, expiresAt: 1 } });
}

/** Otherwise the CLI may give the last figures that it saw as if they were new. */
export function forgetUsage(agent: AgentContext): Promise<void> {
  return amend(agent, CONFIG_FILE, { cachedUsageUtilization: undefined });
}

async function amend(agent: AgentContext, file: string, fields: JsonObject): Promise<void> {
  const content = JSON.stringify({ ...(await read(agent, file)), ...fields });
  await agent.workspace.files.write(`${agent.home}/${file}`, content, { mode: 0o600 });
}

async function read({ workspace, home }: AgentContext, file: string): Promise<JsonObject> {
  return parseJson(await readFileIfPresent(workspace, `${home}/${file}`), JsonObject) ?? {};
}
