import type { Account, AccountReader, AuthPurger } from "agent-drover/driver";
import type { CodexSettings } from "./settings.ts";
import { leaseSignInServer, vendorRefused } from "./sign-in-server.ts";
import { AccountRead } from "./wire.ts";

export const account: AccountReader<CodexSettings> = {
  async read(agent, signal): Promise<Account> {
    using lease = await leaseSignInServer(agent, signal);
    const reading = lease.client.server.request("account/read", {}, { result: AccountRead, signal });
    const { account } = await reading.catch(vendorRefused("endpoint_unreachable"));
    return { signedIn: Boolean(account), email: account?.email ?? undefined, plan: account?.planType };
  },
};

export const signOut: AuthPurger<CodexSettings> = {
  async signOut(agent, signal): Promise<void> {
    using lease = await leaseSignInServer(agent, signal);
    await lease.client.server.request("account/logout", undefined, { signal });
  },
};
