import { z } from "zod";
import { ModelOption, ModeMenu } from "../port/controls.ts";
import { JsonObject } from "../port/json.ts";
import { CAPABILITY_NAMES } from "../port/registry.ts";

export const RuntimeRecord = z.object({
  id: z.string(),
  title: z.string(),
  capabilities: z.array(z.enum(CAPABILITY_NAMES)),
  needsCredential: z.boolean(),
  permissionModes: ModeMenu.optional().describe("Absent where only a running agent knows them."),
  cli: z.object({ command: z.string(), version: z.string(), installed: z.boolean() }).optional(),
  settings: JsonObject.optional().describe("JSON Schema of the agent fields that are this runtime's own."),
});
export type RuntimeRecord = z.infer<typeof RuntimeRecord>;

export const ModelCatalog = z.object({
  models: z.array(ModelOption),
  model: z.string().optional().describe("What a turn of this agent runs on, unless it chooses."),
  effort: z.string().optional(),
});
export type ModelCatalog = z.infer<typeof ModelCatalog>;
