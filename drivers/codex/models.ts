import type { ModelCatalogProvider, ModelOption } from "agent-drover/driver";
import { leaseAppServer } from "./app-server.ts";
import type { CodexSettings } from "./settings.ts";
import { Model } from "./wire.ts";

export const models: ModelCatalogProvider<CodexSettings> = {
  async list(agent, signal): Promise<ModelOption[]> {
    using lease = await leaseAppServer(agent, signal);
    const server = lease.client;
    const [listed, defaultId] = await Promise.all([
      server.list("model/list", {}, Model, signal),
      server.defaultModel(),
    ]);
    return listed.map((model) => ({ ...optionOf(model), default: model.id === defaultId }));
  },
};

function optionOf({
  id,
  displayName,
  description,
  supportedReasoningEfforts,
  defaultReasoningEffort,
}: Model): ModelOption {
  const efforts = supportedReasoningEfforts.map(({ reasoningEffort, description }) => ({
    id: reasoningEffort,
    name: reasoningEffort,
    description,
  }));
  return { id, name: displayName, description, efforts, defaultEffort: defaultReasoningEffort };
}
