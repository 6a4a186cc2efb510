import { z } from "zod";

export const ChangedFile = z.object({
  path: z.string().describe("From the project's directory."),
  status: z.enum(["added", "modified", "deleted"]).describe("A file that moved is one deleted and one added."),
  additions: z.int().describe("In lines."),
  deletions: z.int(),
  binary: z.boolean(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

export const Changes = z.object({
  files: z.array(ChangedFile).describe("Without those that git ignores."),
  skipped: z
    .array(z.string())
    .describe("Files over 32 MiB that changed. No diff has them, and no restore touches them."),
});
export type Changes = z.infer<typeof Changes>;
