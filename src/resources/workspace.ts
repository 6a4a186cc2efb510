import { z } from "zod";
import { WorkspaceSpec } from "../workspace/spec.ts";
import { ById, labelFields, labelPatchFields, listFields, patchFields, resourceFields } from "./common.ts";

export const NewWorkspace = WorkspaceSpec.extend(labelFields);
export type NewWorkspace = z.infer<typeof NewWorkspace>;

export const WorkspacePatch = ById.extend({
  ...labelPatchFields,
  ...patchFields(WorkspaceSpec.omit({ backend: true, directory: true }).shape),
});
export type WorkspacePatch = z.infer<typeof WorkspacePatch>;

export const WorkspaceQuery = z.strictObject(listFields);
export type WorkspaceQuery = z.infer<typeof WorkspaceQuery>;

export const WorkspaceRecord = z.object({
  ...resourceFields,
  ...WorkspaceSpec.shape,
  status: z.enum(["running", "stopped"]).describe("A stopped workspace keeps its files, and starts when it is used."),
});
export type WorkspaceRecord = z.infer<typeof WorkspaceRecord>;
