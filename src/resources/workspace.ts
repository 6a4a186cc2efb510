import { z } from "zod";
import { RefName } from "../workspace/routes/spec.ts";
import { WorkspaceSpec } from "../workspace/spec.ts";
import { ById, Id, labelFields, labelPatchFields, listFields, patchFields, resourceFields } from "./common.ts";
import { ShellCommand } from "./workspace-files.ts";

const Ttl = z
  .number()
  .positive()
  .max(10 * 365 * 86_400)
  .describe("Seconds from now until it is removed. Its transcripts, usage and diffs stay.");

export const NewWorkspace = WorkspaceSpec.extend({
  ...labelFields,
  copyOf: Id.optional().describe("A workspace whose project it starts as a copy of, and whose settings it inherits."),
  setup: z
    .union([ShellCommand.shape.command, ShellCommand])
    .optional()
    .describe("A command to run once, when the project is in place. If it fails, no workspace is made."),
  ttl: Ttl.optional(),
});
export type NewWorkspace = z.infer<typeof NewWorkspace>;

export const WorkspacePatch = ById.extend({
  ...labelPatchFields,
  ...patchFields({ ...WorkspaceSpec.omit({ backend: true, directory: true, source: true }).shape, ttl: Ttl }),
});
export type WorkspacePatch = z.infer<typeof WorkspacePatch>;

export const WorkspaceQuery = z.strictObject(listFields);
export type WorkspaceQuery = z.infer<typeof WorkspaceQuery>;

export const WorkspaceRecord = z.object({
  ...resourceFields,
  ...WorkspaceSpec.shape,
  expiresAt: z.string().optional().describe("When its `ttl` runs out."),
  status: z
    .enum(["running", "stopped", "unknown"])
    .describe(
      "A stopped one keeps its files, and starts when it is used. A replica's list says `unknown` of those that do not run there.",
    ),
});
export type WorkspaceRecord = z.infer<typeof WorkspaceRecord>;

export const PushRequest = ById.extend({
  branch: RefName.describe("The branch of `source` to set to the project's `HEAD`."),
  message: ShellCommand.shape.command
    .max(100_000)
    .optional()
    .describe("With this, all that is uncommitted is committed first."),
  force: z.boolean().optional().describe("Push even if the branch would lose commits."),
});
export type PushRequest = z.infer<typeof PushRequest>;

export const PushResult = z.object({ branch: z.string(), commit: z.string() });
export type PushResult = z.infer<typeof PushResult>;
