import { posix } from "node:path";
import type { Lease } from "agent-drover/driver";
import { type AcpConnection, AcpCore } from "../../acp/index.ts";
import { ARGS, dependency, QUIET } from "../launch.ts";
import type { GrokAgent, GrokSettings } from "../settings.ts";
import { lendAuth } from "./auth-file.ts";

const ENV = {
  ...QUIET,
  // Its other way to sign in needs a browser on this machine.
  GROK_LOGIN_DEVICE_FLOW: "1",
  // The host says when to renew.
  GROK_AUTH_EARLY_INVALIDATION_SECS: "0",
};

/** Grok in a credential's private workspace. It talks to the vendor itself, opens no session, and ends with its lease. */
export async function connect(agent: GrokAgent, signal: AbortSignal, env = {}): Promise<Lease<AcpConnection>> {
  const core = new AcpCore<GrokSettings>({
    runtime: "grok",
    dependency: () => dependency,
    launch: async ({ launcher }) => ({
      command: launcher?.path ?? dependency.command,
      args: ARGS,
      env: { ...ENV, ...env },
    }),
  });
  const lease = await core.connect(agent, signal);
  lease.scope.retire();
  return lease;
}

/**
 * Like `connect`, with no refresh token. At a 401 Grok 1.0.41 renews in the background, and if it ended before it had
 * stored the new token, the sign-in would be lost.
 */
export async function connectToRead(agent: GrokAgent, signal: AbortSignal): Promise<Lease<AcpConnection>> {
  const home = posix.join(agent.home, "reader");
  await lendAuth(agent, home);
  return connect(agent, signal, { GROK_HOME: home });
}
