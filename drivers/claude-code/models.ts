import type { ModelCatalogProvider, ModelOption } from "agent-drover/driver";
import { z } from "zod";
import type { ControlChannel } from "./control.ts";
import { openProbe } from "./probe.ts";
import type { Settings } from "./settings.ts";

const Applied = z.object({ applied: z.object({ effort: z.string() }) });

export const models: ModelCatalogProvider<Settings> = {
  async list(agent, signal): Promise<ModelOption[]> {
    using probe = await openProbe(agent, signal);
    const options: ModelOption[] = [];
    for (const model of probe.client.models) {
      options.push({
        id: model.value,
        name: model.displayName,
        resolvedId: model.resolvedModel,
        description: model.description,
        default: model.value === "default",
        efforts: model.supportedEffortLevels.map((id) => ({ id, name: id })),
        defaultEffort: await defaultEffort(probe.client.control, model.value),
        unavailablePermissionModes: model.supportsAutoMode ? [] : ["auto"],
      });
    }
    return options;
  },
};

/** The CLI's list doesn't say, but its settings do once the model is chosen. */
async function defaultEffort(control: ControlChannel, model: string): Promise<string | undefined> {
  const settings = await control.request("set_model", { model }).then(
    () => control.request("get_settings"),
    () => undefined,
  );
  return Applied.safeParse(settings).data?.applied.effort;
}
