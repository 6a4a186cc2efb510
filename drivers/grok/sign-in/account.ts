import {
  type Account,
  type AccountReader,
  type AuthPurger,
  Failure,
  type Quota,
  type QuotaReader,
  RpcError,
} from "agent-drover/driver";
import type { GrokSettings } from "../settings.ts";
import { quotaOf } from "../translate/quota.ts";
import { AuthInfo, Billing } from "../wire.ts";
import { connect } from "./connect.ts";

export const account: AccountReader<GrokSettings> = {
  async read(agent, signal): Promise<Account> {
    using lease = await connect(agent, signal);
    const { rpc } = lease.client;
    const { methodId, email } = await rpc.request("_x.ai/auth/info", {}, { result: AuthInfo, signal });
    if (!methodId) return { signedIn: false };
    // Only the billing names the plan, and not every account has any.
    const billing = await rpc.request("_x.ai/billing", {}, { result: Billing, signal }).catch(() => undefined);
    return { signedIn: true, email, plan: billing?.subscription_tier };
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
    using lease = await connect(agent, signal);
    try {
      return quotaOf(await lease.client.rpc.request("_x.ai/billing", {}, { result: Billing, signal }));
    } catch (error) {
      throw error instanceof RpcError ? new Failure("quota_unavailable", error.message, { cause: error }) : error;
    }
  },
};
