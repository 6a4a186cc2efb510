import { type AgentContext, type Driver, DroverError } from "agent-drover/driver";
import { z } from "zod";
import type { AcpConnection } from "../connection.ts";
import { AcpCore } from "../core.ts";
import { acpDriver } from "../driver.ts";
import type { AcpExtension } from "../extension.ts";
import { type CustomAgent, launchCustom, npmDependency } from "./launch.ts";
import { AcpDefinition, AcpSettings } from "./settings.ts";

/** Any ACP agent, given in each agent's own settings. */
export const acp: Driver<AcpSettings> = {
  ...acpDriver(new AcpCore(customExtension<AcpSettings>("acp", (agent) => agent.settings))),
  title: "ACP agent",
  caps: { operatorSettings: AcpSettings.keyof().options },
  settings: AcpSettings,
};

/** Makes an ACP agent a runtime of its own, which callers can use without the right to name a command. */
export function defineAcpRuntime(definition: AcpDefinition): Driver {
  const checked = AcpDefinition.safeParse(definition);
  if (!checked.success)
    throw new DroverError("invalid_config", `Invalid ACP runtime: ${z.prettifyError(checked.error)}`);
  const { runtime, title = runtime, ...custom } = checked.data;
  return {
    ...acpDriver(new AcpCore(customExtension(runtime, () => custom))),
    title,
    caps: { dependency: npmDependency(custom) },
  };
}

function customExtension<Settings>(
  runtime: string,
  of: (agent: AgentContext<Settings>) => CustomAgent,
): AcpExtension<Settings> {
  return {
    runtime,
    dependency: (agent) => npmDependency(of(agent)),
    launch: (launch) => launchCustom(launch, of(launch.agent)),
    sharesProcess: (agent) => of(agent).sharedProcess ?? false,
    usesClientTools: (agent) => of(agent).clientTools ?? true,
    connected: (connection, agent) => authenticate(connection, of(agent).authMethod),
  };
}

async function authenticate({ rpc, handshake, scope }: AcpConnection, methodId: string | undefined): Promise<void> {
  if (!methodId) return;
  // A terminal method is a program for a person to run, and no argument of `authenticate`.
  const offered = handshake.authMethods?.filter(({ type }) => type !== "terminal").map(({ id }) => id) ?? [];
  if (!offered.includes(methodId)) {
    const remedy = offered.length > 0 ? `Choose one of: ${offered.join(", ")}.` : "It offers none.";
    throw new DroverError("invalid_config", `The agent has no auth method "${methodId}". ${remedy}`);
  }
  await rpc.request("authenticate", { methodId }, { signal: scope.signal });
}
