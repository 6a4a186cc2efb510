import {
  abortable,
  type DeviceLogin,
  type DeviceLoginProvider,
  Failure,
  parseJson,
  RpcError,
  readFileIfPresent,
  type SignInToken,
} from "agent-drover/driver";
import { z } from "zod";
import type { CodexAgent, CodexSettings } from "./settings.ts";
import { leaseSignInServer } from "./sign-in-server.ts";
import { AccountRead, DeviceCode } from "./wire.ts";

const AUTH_FILE = ".codex/auth.json";

const AuthFile = z.object({ tokens: z.object({ access_token: z.string(), account_id: z.string().nullish() }) });
const Expiry = z.object({ exp: z.number() });

/** A ChatGPT sign-in, by device code. */
export const login: DeviceLoginProvider<CodexSettings> = {
  hosts: () => ["auth.openai.com", "chatgpt.com"],
  files: () => [AUTH_FILE],

  async start(agent, signal): Promise<DeviceLogin> {
    using lease = await leaseSignInServer(agent, signal);
    const { server, signedIn } = lease.client;
    const code = await server.request(
      "account/login/start",
      { type: "chatgptDeviceCode" },
      { result: DeviceCode, signal },
    );
    const polling = lease.scope.hold();
    // A cancelled sign-in needs no word to Codex: the host ends the process that polls.
    return { ...code, done: abortable(signedIn, signal).finally(() => polling[Symbol.dispose]()) };
  },

  async token(agent, { refresh, signal }): Promise<SignInToken> {
    const stored = await readToken(agent);
    if (!refresh) return stored;
    using lease = await leaseSignInServer(agent, signal);
    const started = await readToken(agent);
    if (started.accessToken !== stored.accessToken) return started;
    // Codex 0.177 reports no error when the renewal did not get through, and may report one for what it did next.
    const read = await lease.client.server
      .request("account/read", { refreshToken: true }, { result: AccountRead, signal })
      .catch((error: unknown) => (error instanceof RpcError ? undefined : Promise.reject(error)));
    if (read && !read.account) throw new Failure("auth_required", "OpenAI no longer accepts the sign-in.");
    const renewed = await readToken(agent);
    if (renewed.accessToken !== stored.accessToken) return renewed;
    throw new Failure("endpoint_unreachable", "Codex could not reach OpenAI to renew the sign-in.");
  },
};

async function readToken({ workspace, home }: CodexAgent): Promise<SignInToken> {
  const file = await readFileIfPresent(workspace, `${home}/${AUTH_FILE}`);
  const tokens = parseJson(file, AuthFile)?.tokens;
  if (!tokens) throw new Failure("auth_required", "Codex has no ChatGPT sign-in stored.");
  const { access_token: accessToken, account_id: accountId } = tokens;
  const expiry = parseJson(Buffer.from(accessToken.split(".")[1] ?? "", "base64url"), Expiry);
  return { accessToken, expiresAt: expiry && new Date(expiry.exp * 1000), claims: { accountId } };
}
