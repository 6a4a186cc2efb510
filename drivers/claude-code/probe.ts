import type { AgentContext, Lease, ProcessScope } from "agent-drover/driver";
import { ControlChannel } from "./control.ts";
import { dependency } from "./dependency.ts";
import { brokerRoutes, spawnOptions } from "./launch.ts";
import type { Settings } from "./settings.ts";
import { Handshake } from "./wire.ts";

export interface Probe extends Handshake {
  readonly control: ControlChannel;
}

/** Starts a process that gets no prompt, to ask what the CLI offers. It ends with its lease, so it is never out of date. */
export async function openProbe(agent: AgentContext<Settings>, signal: AbortSignal): Promise<Lease<Probe>> {
  const lease = await agent.processes.lease(
    { key: { name: "Claude Code" }, start: (scope) => start(agent, scope) },
    signal,
  );
  lease.scope.retire();
  return lease;
}

async function start(agent: AgentContext<Settings>, scope: ProcessScope): Promise<Probe> {
  const [launcher, grant] = await Promise.all([agent.launchers.resolve(dependency), scope.broker(brokerRoutes(agent))]);
  const launch = { agent, command: launcher.path, grant, args: ["--no-session-persistence"], isProbe: true };
  const control = new ControlChannel(await scope.spawn(spawnOptions(launch)), { scope, log: agent.log });
  return { ...Handshake.parse(await control.request("initialize")), control };
}
