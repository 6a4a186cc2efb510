import { type Account, type AccountReader, type AuthPurger, abortable } from "agent-drover/driver";
import { dependency } from "../dependency.ts";
import type { Settings } from "../settings.ts";
import { askVendor, ENV } from "./cli.ts";

export const account: AccountReader<Settings> = {
  async read(agent, signal): Promise<Account> {
    const { email, subscription_type: plan } = await askVendor(agent, signal);
    return { signedIn: true, email, plan: plan ?? undefined };
  },
};

export const signOut: AuthPurger<Settings> = {
  async signOut({ launchers, workspace, home }, signal): Promise<void> {
    const { path: command } = await launchers.resolve(dependency);
    const process = await workspace.spawn({ command, args: ["auth", "logout"], env: { ...ENV, HOME: home } });
    process.stdin.end();
    process.stdout.resume();
    process.stderr.resume();
    await abortable(process.exited, signal);
  },
};
