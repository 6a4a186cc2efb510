import {
  type BrokerGrant,
  type BrokerRoute,
  type Dependency,
  DroverError,
  type SpawnOptions,
} from "agent-drover/driver";
import type { Launch } from "../extension.ts";
import { type AcpDefinition, type AcpSettings, NPM_SPEC } from "./settings.ts";

const PLACEHOLDER = /\{\{\s*(baseUrl|apiKey)\s*\}\}/g;

/** The model calls of the OpenAI, Anthropic and Gemini APIs, whether or not the base URL ends in their version. */
export const MODEL_ROUTES = ["", "/v1", "/v1beta"].flatMap((version): BrokerRoute[] => [
  ...["/chat/completions", "/responses", "/messages", "/messages/count_tokens", "/models/*"].map(
    (path): BrokerRoute => ({ method: "POST", path: version + path }),
  ),
  { method: "GET", path: `${version}/models` },
  { method: "GET", path: `${version}/models/*` },
]);

export type CustomAgent = AcpSettings & Pick<AcpDefinition, "baseUrl">;

export async function launchCustom(launch: Launch, custom: CustomAgent): Promise<SpawnOptions> {
  const signedIn = launch.agent.credential?.kind === "sign_in";
  return commandOf(launch, custom, signedIn ? undefined : await grantFor(launch, custom));
}

/** With no grant, as for an agent that uses its own sign-in, each variable that holds a placeholder is left out. */
export function commandOf({ launcher }: Launch, custom: CustomAgent, grant?: BrokerGrant): SpawnOptions {
  const { command, args = [], env = {} } = custom;
  const fill = (text: string): string =>
    text.replace(PLACEHOLDER, (_, name) => {
      if (!grant) throw new DroverError("invalid_config", "An agent that signs in takes no placeholder in its args.");
      return name === "baseUrl" ? grant.url : grant.placeholder;
    });
  const variables = Object.entries(env).filter(([, value]) => grant || value.search(PLACEHOLDER) === -1);
  return {
    command: launcher?.path ?? command,
    args: args.map(fill),
    env: Object.fromEntries(variables.map(([name, value]) => [name, fill(value)])),
  };
}

export function npmDependency({ npm, command }: AcpSettings): Dependency | undefined {
  const [spec, name, version] = NPM_SPEC.exec(npm ?? "") ?? [];
  if (!spec || !name || !version) return undefined;
  const id = `npm-${name}-${command}`.replace(/[^\w.-]/g, "_");
  return { id, command, version, installOnDemand: true, packageFor: () => ({ spec }) };
}

async function grantFor({ agent, broker }: Launch, custom: CustomAgent): Promise<BrokerGrant | undefined> {
  const texts = [...(custom.args ?? []), ...Object.values(custom.env ?? {})];
  const used = new Set(texts.flatMap((text) => [...text.matchAll(PLACEHOLDER)].map(([, name]) => name)));
  if (!used.has("baseUrl")) {
    if (used.size === 0 && !agent.credential && !agent.baseUrl) return undefined;
    throw new DroverError(
      "invalid_config",
      "The agent can only use its key and endpoint through the key broker. Put {{baseUrl}} and {{apiKey}} into env or args.",
    );
  }
  const upstream = agent.baseUrl ?? custom.baseUrl?.replace(/\/+$/, "");
  if (!upstream) throw new DroverError("invalid_config", "The agent uses {{baseUrl}}, so it needs a baseUrl.");
  return broker({ upstream, routes: custom.routes?.map(parseRoute) ?? MODEL_ROUTES });
}

function parseRoute(route: string): BrokerRoute {
  return { method: route.startsWith("GET") ? "GET" : "POST", path: route.slice(route.indexOf("/")) };
}
