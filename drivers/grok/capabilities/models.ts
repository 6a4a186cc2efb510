import type { ModelCatalogProvider, ModelOption } from "agent-drover/driver";
import { catalogOf } from "../catalog.ts";
import { core } from "../extension.ts";
import type { GrokSettings } from "../settings.ts";

export const models: ModelCatalogProvider<GrokSettings> = {
  async list(agent, signal): Promise<ModelOption[]> {
    using lease = await core.connect(agent, signal);
    return catalogOf(lease.client);
  },
};
