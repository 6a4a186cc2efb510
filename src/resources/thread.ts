import { z } from "zod";
import { Command, CommandResult, Mode } from "../port/controls.ts";
import { modelFields } from "./agent.ts";
import { ById, Id, Label, labelFields, labelPatchFields, listFields, patchFields, resourceFields } from "./common.ts";

export const ThreadSettings = z.object({
  ...modelFields,
  permissionMode: Label.optional().describe("Beats the agent's."),
  planMode: z.boolean().optional().describe("The agent plans, and changes no file unasked."),
});
export type ThreadSettings = z.infer<typeof ThreadSettings>;

export const NewThread = z.strictObject({ agentId: Id, ...labelFields, ...ThreadSettings.shape });
export type NewThread = z.infer<typeof NewThread>;

export const ThreadPatch = ById.extend({ ...labelPatchFields, ...patchFields(ThreadSettings.shape) });
export type ThreadPatch = z.infer<typeof ThreadPatch>;

export const ThreadQuery = z.strictObject({ ...listFields, agentId: Id.optional() });
export type ThreadQuery = z.infer<typeof ThreadQuery>;

export const NewFork = ById.extend({
  ...labelFields,
  turnId: Id.optional().describe("The last turn to keep. Default: the latest that has ended."),
});
export type NewFork = z.infer<typeof NewFork>;

export const ForkOrigin = z.object({ threadId: z.string(), turnId: z.string().optional() });
export type ForkOrigin = z.infer<typeof ForkOrigin>;

export const ThreadRecord = z.object({
  ...resourceFields,
  ...ThreadSettings.shape,
  agentId: z.string(),
  activeTurnId: z.string().optional(),
  lastEventId: z.number(),
  forkedFrom: ForkOrigin.optional(),
});
export type ThreadRecord = z.infer<typeof ThreadRecord>;

export const Controls = z
  .object({
    commands: z.array(Command),
    permissionModes: z.array(Mode),
    permissionMode: z.string().optional().describe("The one that the next turn runs in."),
    planMode: z.boolean(),
    capabilities: z.object({
      steering: z.boolean(),
      fork: z.enum(["any_turn", "latest_turn", "none"]),
      compaction: z.boolean(),
      planMode: z.boolean(),
      goals: z.boolean(),
    }),
  })
  .describe("All that a user interface can offer for a thread.");
export type Controls = z.infer<typeof Controls>;

export const CommandOutcome = CommandResult.extend({
  kind: Command.shape.kind,
  turnId: z.string().optional().describe("The turn that a `turn` command began, or that an `operation` ran as."),
});
export type CommandOutcome = z.infer<typeof CommandOutcome>;
