import {
  type AgentContext,
  digestOf,
  type ModelCatalogProvider,
  type ModelOption,
  type ProcessScope,
  type Workspace,
} from "agent-drover/driver";
import { z } from "zod";
import { ControlChannel } from "./control.ts";
import { dependency } from "./dependency.ts";
import { brokerRoutes, spawnOptions } from "./launch.ts";
import { leaseCli } from "./lease.ts";
import type { Settings } from "./settings.ts";
import { Handshake, type SlashCommand } from "./wire.ts";

const Applied = z.object({ applied: z.object({ effort: z.string() }) });

/** What the CLI offers an agent. */
export interface Offer {
  readonly commands: readonly SlashCommand[];
  readonly models: readonly ModelOption[];
}

/** For as long as the workspace runs, by a digest of all that goes into the CLI's launch. */
const known = new WeakMap<Workspace, Map<string, Offer>>();

export const models: ModelCatalogProvider<Settings> = {
  list: async (agent, signal) => structuredClone([...(await readOffer(agent, signal)).models]),
};

/** Asks a process that gets no prompt. Where the repository has a say, any change of a file may change the answer. */
export async function readOffer(agent: AgentContext<Settings>, signal: AbortSignal): Promise<Offer> {
  const { workspace, projectConfig, settings, baseUrl, credential } = agent;
  if (projectConfig === "all") return probe(agent, signal);
  const { path } = await agent.launchers.resolve(dependency);
  const key = digestOf([path, projectConfig, settings, baseUrl, credential?.kind, workspace.networkOpen]);
  const offers = known.get(workspace) ?? new Map<string, Offer>();
  known.set(workspace, offers);
  const offer = offers.get(key) ?? (await probe(agent, signal));
  offers.set(key, offer);
  return offer;
}

async function probe(agent: AgentContext<Settings>, signal: AbortSignal): Promise<Offer> {
  using lease = await leaseCli(agent, { key: { name: "Claude Code" }, start: (scope) => ask(agent, scope) }, signal);
  return lease.client;
}

async function ask(agent: AgentContext<Settings>, scope: ProcessScope): Promise<Offer> {
  const [launcher, grant] = await Promise.all([agent.launchers.resolve(dependency), scope.broker(brokerRoutes(agent))]);
  const launch = { agent, command: launcher.path, grant, args: ["--no-session-persistence"], isProbe: true };
  const control = new ControlChannel(await scope.spawn(spawnOptions(launch)), { scope, log: agent.log });
  const handshake = Handshake.parse(await control.request("initialize"));
  const models: ModelOption[] = [];
  for (const model of handshake.models) models.push(optionOf(model, await defaultEffort(control, model.value)));
  // Those who waited share the answer, and then the process ends.
  scope.retire();
  return { commands: handshake.commands, models };
}

/** The CLI's list doesn't say, but its settings do once the model is chosen. */
async function defaultEffort(control: ControlChannel, model: string): Promise<string | undefined> {
  const settings = await control.request("set_model", { model }).then(
    () => control.request("get_settings"),
    () => undefined,
  );
  return Applied.safeParse(settings).data?.applied.effort;
}

function optionOf(model: Handshake["models"][number], defaultEffort: string | undefined): ModelOption {
  return {
    id: model.value,
    name: model.displayName,
    resolvedId: model.resolvedModel,
    description: model.description,
    default: model.value === "default",
    efforts: model.supportedEffortLevels.map((id) => ({ id, name: id })),
    defaultEffort,
    unavailablePermissionModes: model.supportsAutoMode ? [] : ["auto"],
  };
}
