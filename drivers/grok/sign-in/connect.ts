import type { Lease } from "agent-drover/driver";
import { type AcpConnection, AcpCore } from "../../acp/index.ts";
import { ARGS, dependency, QUIET } from "../launch.ts";
import type { GrokAgent, GrokSettings } from "../settings.ts";

const core = new AcpCore<GrokSettings>({
  runtime: "grok",
  dependency: () => dependency,
  launch: async ({ launcher }) => ({
    command: launcher?.path ?? dependency.command,
    args: ARGS,
    // Its other way to sign in needs a browser on this machine.
    env: { ...QUIET, GROK_LOGIN_DEVICE_FLOW: "1" },
  }),
});

/** Grok in a credential's private workspace. It talks to the vendor itself, opens no session, and ends with its lease. */
export async function connect(agent: GrokAgent, signal: AbortSignal): Promise<Lease<AcpConnection>> {
  const lease = await core.connect(agent, signal);
  lease.scope.retire();
  return lease;
}
