import { z } from "zod";
import { ErrorInfo } from "../port/errors.ts";
import { ById, Text } from "./common.ts";

const withoutNul = (text: z.ZodString): z.ZodString => text.regex(/^[^\0]*$/, "must not hold a NUL character");

const ProjectPath = withoutNul(z.string().min(1).max(4096)).describe(
  "From the project's directory. Neither it nor a link on its way may lead out of the project.",
);

export const FileAddress = ById.extend({ path: ProjectPath });
export type FileAddress = z.infer<typeof FileAddress>;

export const DirectoryAddress = ById.extend({ path: ProjectPath.default(".") });

export const NewFile = FileAddress.extend({
  executable: z.boolean().optional().describe("Default: as the file that it replaces, or else not."),
});
export type NewFile = z.infer<typeof NewFile>;

export const FileRecord = z.object({
  name: z.string(),
  kind: z.enum(["file", "directory", "link", "other"]),
  size: z.number(),
  modifiedAt: z.string(),
});
export type FileRecord = z.infer<typeof FileRecord>;

export const ShellCommand = z.strictObject({
  command: withoutNul(z.string().min(1)).describe("A line for `sh`, or with `args`, a program."),
  args: z.array(withoutNul(z.string())).optional().describe("Passed as they are, with no shell."),
  env: z
    .record(z.string().regex(/^[^=\0]+$/), withoutNul(z.string()))
    .optional()
    .describe("Added to the workspace's own environment."),
  cwd: ProjectPath.optional(),
  stdin: Text.optional(),
  timeoutSeconds: z
    .number()
    .positive()
    .max(86_400)
    .optional()
    .describe("After this it is ended, with all that it started. Default: 600."),
});
export type ShellCommand = z.infer<typeof ShellCommand>;

export const ExecRequest = ShellCommand.extend(ById.shape);
export type ExecRequest = z.infer<typeof ExecRequest>;

const exitFields = {
  exitCode: z.int().optional().describe("Absent if a signal ended it."),
  signal: z.string().optional(),
  timedOut: z.boolean(),
  error: ErrorInfo.optional().describe("Set when the workspace ended it, by stopping or running out of memory."),
};

export const ExecEvent = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["stdout", "stderr"]), text: z.string() }),
  z.object({ type: z.literal("exit"), ...exitFields }),
]);
export type ExecEvent = z.infer<typeof ExecEvent>;

export const ExecResult = z.object({
  ...exitFields,
  stdout: z.string(),
  stderr: z.string(),
  truncated: z.boolean().describe("An output was longer than 1,048,576 characters, and only its end is here."),
});
export type ExecResult = z.infer<typeof ExecResult>;
