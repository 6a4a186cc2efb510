import { z } from "zod";

export const Mode = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string().optional(),
  warning: z.boolean().optional().describe("The mode asks for little or nothing."),
});
export type Mode = z.infer<typeof Mode>;

export const ModeMenu = z.object({ modes: z.array(Mode), defaultId: z.string().optional() });
export type ModeMenu = z.infer<typeof ModeMenu>;

export const Command = z.object({
  name: z.string(),
  description: z.string(),
  kind: z.enum(["turn", "read", "operation"]).describe("Runs as a turn, only reads, or is the runtime's compaction."),
  inputHint: z.string().optional(),
  skill: z.boolean().optional(),
});
export type Command = z.infer<typeof Command>;

export const CommandCall = z.strictObject({ name: z.string().min(1), args: z.string().optional() });
export type CommandCall = z.infer<typeof CommandCall>;

export const CommandResult = z.object({
  text: z.string().optional(),
  data: z.unknown().optional(),
  stale: z.boolean().optional().describe("The data was last observed earlier, not read now."),
});
export type CommandResult = z.infer<typeof CommandResult>;

export const Goal = z.object({
  objective: z.string(),
  status: z.enum(["active", "paused", "blocked", "usage_limited", "budget_limited", "complete"]),
  tokensUsed: z.number().optional(),
  tokenBudget: z.number().optional(),
  timeUsedSeconds: z.number().optional(),
});
export type Goal = z.infer<typeof Goal>;

export const ModelOption = z.object({
  id: z.string(),
  name: z.string(),
  resolvedId: z.string().optional().describe("The full name behind an alias."),
  description: z.string().optional(),
  default: z.boolean().optional(),
  efforts: z.array(z.object({ id: z.string(), name: z.string(), description: z.string().optional() })),
  defaultEffort: z.string().optional(),
  unavailablePermissionModes: z.array(z.string()).optional(),
});
export type ModelOption = z.infer<typeof ModelOption>;

export const Account = z.object({ signedIn: z.boolean(), email: z.string().optional(), plan: z.string().optional() });
export type Account = z.infer<typeof Account>;

export const Quota = z.object({
  limitReached: z.boolean(),
  windows: z
    .array(z.object({ usedPercent: z.number(), windowMinutes: z.number().optional(), resetsAt: z.string().optional() }))
    .describe("Rolling usage windows, the shortest first."),
});
export type Quota = z.infer<typeof Quota>;
