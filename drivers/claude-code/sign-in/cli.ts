import { type AgentContext, Failure, type Lease, type ProcessScope } from "agent-drover/driver";
import { z } from "zod";
import { ControlChannel } from "../control.ts";
import { dependency } from "../dependency.ts";
import { STREAM_JSON } from "../launch.ts";
import { forgetUsage, readTokens } from "./files.ts";

/** One by one: the switch for all traffic that is not essential would also stop the CLI from reading the quota. */
export const ENV = { DISABLE_TELEMETRY: "1", DISABLE_ERROR_REPORTING: "1", DISABLE_AUTOUPDATER: "1" };

const Window = z.object({ utilization: z.number(), resets_at: z.string().nullish() }).optional().catch(undefined);
const Usage = z.object({
  subscription_type: z.string().nullish(),
  rate_limits: z.object({ five_hour: Window, seven_day: Window }).nullish(),
});
const Identity = z.object({ account: z.object({ email: z.string().optional() }) });

export type Standing = z.infer<typeof Usage> & { readonly email?: string };

/** The CLI in a credential's private workspace. It gets no prompt, and ends with its lease. */
export async function openCli(agent: AgentContext, signal: AbortSignal): Promise<Lease<ControlChannel>> {
  const start = async (scope: ProcessScope): Promise<ControlChannel> => {
    const { path: command } = await agent.launchers.resolve(dependency);
    const process = await scope.spawn({ command, args: [...STREAM_JSON, "--strict-mcp-config"], env: ENV });
    return new ControlChannel(process, { scope, log: agent.log });
  };
  const lease = await agent.processes.lease({ key: { name: "Claude Code" }, start, stop: (cli) => cli.end() }, signal);
  lease.scope.retire();
  return lease;
}

/**
 * Has the CLI ask the vendor about the account, for which it first renews a token that has expired. `get_usage` waits
 * for that. The handshake does not, and a CLI that ended meanwhile would lose the new refresh token.
 */
export async function askVendor(agent: AgentContext, signal: AbortSignal): Promise<Standing> {
  await forgetUsage(agent);
  using cli = await openCli(agent, signal);
  const { account } = Identity.parse(await cli.client.request("initialize"));
  const usage = Usage.parse(await cli.client.request("get_usage", { skip_behaviors: true }));
  if (!(await readTokens(agent))) throw new Failure("auth_required", "Anthropic has ended this sign-in.");
  return { ...usage, email: account.email };
}
