import { Failure, type ModelCatalogProvider, type ModelOption } from "agent-drover/driver";
import { SessionChoices } from "../choices.ts";
import type { AcpCore } from "../core.ts";
import { createSession } from "../open-session.ts";

/** Efforts show only while their model is chosen. Past this many models, only the default's are read. */
const MAX_VISITED = 100;

/** Reads the options of a session that is opened for this alone. */
export function acpModels<Settings>(core: AcpCore<Settings>): ModelCatalogProvider<Settings> {
  return {
    async list(agent, signal): Promise<ModelOption[]> {
      using lease = await core.connect(agent, signal);
      const { rpc, handshake } = lease.client;
      if (!core.extension.sharesProcess?.(agent)) lease.scope.retire();
      const { sessionId, ...setup } = await createSession(lease.client, { cwd: agent.workspace.root, mcpServers: [] });
      const choices = new SessionChoices((method, params) => rpc.request(method, { sessionId, ...params }, { signal }));
      choices.begin(setup);
      try {
        return await catalogOf(choices);
      } finally {
        if (handshake.agentCapabilities.sessionCapabilities?.close) {
          await rpc.request("session/close", { sessionId }, { signal }).catch(() => lease.scope.retire());
        }
      }
    },
  };
}

async function catalogOf(choices: SessionChoices): Promise<ModelOption[]> {
  const menu = choices.menu("model");
  if (!menu) throw new Failure("catalog_unavailable", "The agent does not list its models.");
  const visits = menu.configId && menu.values.length <= MAX_VISITED;
  const models: ModelOption[] = [];
  for (const model of menu.values) {
    const isDefault = model.id === menu.current;
    if (visits) await choices.set("model", model.id).catch(() => {});
    const efforts = choices.menu("model")?.current === model.id ? choices.menu("effort") : undefined;
    models.push({
      ...model,
      default: isDefault,
      efforts: [...(efforts?.values ?? [])],
      defaultEffort: efforts?.current,
    });
  }
  // Some agents make the last choice the default of later sessions.
  if (visits) await choices.set("model", menu.current);
  return models;
}
