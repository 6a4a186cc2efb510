import { type DeviceLogin, type DeviceLoginProvider, Failure, RpcError, type SignInToken } from "agent-drover/driver";
import type { GrokSettings } from "../settings.ts";
import { AuthUrl } from "../wire.ts";
import { AUTH_FILE, expireAuth, readAuth } from "./auth-file.ts";
import { connect } from "./connect.ts";

/** A Grok subscription, by device code. */
export const login: DeviceLoginProvider<GrokSettings> = {
  hosts: () => ["auth.x.ai", "cli-chat-proxy.grok.com"],
  files: () => [AUTH_FILE],

  async start(agent, signal): Promise<DeviceLogin> {
    const lease = await connect(agent, signal);
    const { rpc } = lease.client;
    const done = rpc
      .request("authenticate", { methodId: "grok.com" }, { signal })
      .then(() => {}, refused)
      .finally(() => lease[Symbol.dispose]());
    done.catch(() => {});
    const { auth_url: url } = await rpc.request("_x.ai/auth/get_url", {}, { result: AuthUrl, signal });
    // With no page to show, the sign-in has failed already, and its reply says why.
    if (!url) await done;
    return { verificationUrl: url, userCode: (url && new URL(url).searchParams.get("user_code")) || undefined, done };
  },

  async token(agent, { refresh, signal }): Promise<SignInToken> {
    if (refresh) {
      await expireAuth(agent);
      using lease = await connect(agent, signal);
      // The handshake gives the renewal five seconds. Ending Grok in the middle of it would lose the new token.
      await lease.client.rpc.request("_x.ai/auth/getBearerToken", {}, { signal });
    }
    const auth = await readAuth(agent);
    if (!auth) throw new Failure("auth_required", "xAI no longer accepts the sign-in.");
    const expiresAt = auth.expires_at ? new Date(auth.expires_at) : undefined;
    if (refresh && expiresAt && expiresAt < new Date()) {
      throw new Failure("endpoint_unreachable", "Grok could not reach xAI to renew the sign-in. Try again.");
    }
    return { accessToken: auth.key, expiresAt, claims: { userId: auth.user_id } };
  },
};

function refused(error: unknown): never {
  throw error instanceof RpcError ? new Failure("auth_required", error.message, { cause: error }) : error;
}
