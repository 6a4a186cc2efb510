import { type Driver, DroverError } from "agent-drover/driver";
import { z } from "zod";
import { AcpCore } from "../core.ts";
import { acpDriver } from "../driver.ts";
import type { AcpExtension } from "../extension.ts";
import { type CustomAgent, commandOf, launchCustom, npmDependency } from "./launch.ts";
import { AcpDefinition, AcpSettings } from "./settings.ts";
import { acpSignIn, authenticate } from "./sign-in.ts";

/** Any ACP agent, given in each agent's own settings. */
export const acp: Driver<AcpSettings> = {
  ...customDriver<AcpSettings>("acp", (settings) => settings),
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
    ...customDriver(runtime, () => custom),
    ...(!custom.signIn && { login: undefined, account: undefined, signOut: undefined }),
    title,
    caps: { dependency: npmDependency(custom) },
  };
}

function customDriver<Settings>(
  runtime: string,
  of: (settings: Settings) => CustomAgent,
): Omit<Driver<Settings>, "title" | "caps"> {
  const signingIn: AcpExtension<Settings> = {
    runtime,
    dependency: ({ settings }) => npmDependency(of(settings)),
    launch: async (launch) => commandOf(launch, of(launch.agent.settings)),
  };
  const working: AcpExtension<Settings> = {
    ...signingIn,
    launch: (launch) => launchCustom(launch, of(launch.agent.settings)),
    sharesProcess: ({ settings }) => of(settings).sharedProcess ?? false,
    usesClientTools: ({ settings }) => of(settings).clientTools ?? true,
    async connected(connection, { settings }): Promise<void> {
      const { authMethod } = of(settings);
      if (authMethod) await authenticate(connection, authMethod, connection.scope.signal);
    },
  };
  return {
    ...acpDriver(new AcpCore(working)),
    ...acpSignIn(new AcpCore(signingIn), (settings) => of(settings).signIn),
  };
}
