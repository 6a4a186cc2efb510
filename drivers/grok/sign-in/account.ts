import {
  type Account,
  type AccountReader,
  type AuthPurger,
  Failure,
  hasCode,
  type Quota,
  type QuotaReader,
  RpcError,
} from "agent-drover/driver";
import { type AcpConnection, standardFailure } from "../../acp/index.ts";
import type { GrokSettings } from "../settings.ts";
import { quotaOf } from "../translate/quota.ts";
import { Billing } from "../wire.ts";
import { readAuth } from "./auth-file.ts";
import { connect, connectToRead } from "./connect.ts";

export const account: AccountReader<GrokSettings> = {
  async read(agent, signal): Promise<Account> {
    const auth = await readAuth(agent);
    if (!auth) return { signedIn: false };
    using lease = await connectToRead(agent, signal);
    // Only the billing names the plan, and not every account has any.
    const billing = await readBilling(lease.client, signal).catch((error: unknown) => {
      if (!hasCode(error, "quota_unavailable")) throw error;
    });
    return { signedIn: true, email: auth.email ?? undefined, plan: billing?.subscription_tier };
  },
};

/** Grok 1.0.41 forgets the tokens, and does not revoke them. */
export const signOut: AuthPurger<GrokSettings> = {
  async signOut(agent, signal): Promise<void> {
    using lease = await connect(agent, signal);
    await lease.client.rpc.request("_x.ai/auth/logout", {}, { signal });
  },
};

export const quota: QuotaReader<GrokSettings> = {
  async read(agent, signal): Promise<Quota> {
    using lease = await connectToRead(agent, signal);
    return quotaOf(await readBilling(lease.client, signal));
  },
};

/** On `auth_required` the host renews the token, and asks again. */
async function readBilling({ rpc }: AcpConnection, signal: AbortSignal): Promise<Billing> {
  try {
    return await rpc.request("_x.ai/billing", {}, { result: Billing, signal });
  } catch (cause) {
    if (!(cause instanceof RpcError)) throw cause;
    const { code, message } = standardFailure(cause);
    const refused = code === "auth_required" || message.includes("HTTP 401");
    throw new Failure(refused ? "auth_required" : "quota_unavailable", message, { cause });
  }
}
