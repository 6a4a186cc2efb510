import { posix } from "node:path";
import { type FileChange, listOf } from "agent-drover/driver";
import { z } from "zod";
import { stringField } from "../../translate/content.ts";
import type { ToolContext, ToolView } from "../../translate/tool-view.ts";
import { maybe, type ToolCall } from "../../wire.ts";

const PatchedFile = z.object({
  filePath: z.string(),
  type: z.string(),
  movePath: maybe(z.string()),
  patch: z.string(),
});
const Metadata = z.object({
  exit: maybe(z.number()),
  output: maybe(z.string()),
  diff: maybe(z.string()),
  files: maybe(listOf(PatchedFile)),
});
const RawOutput = z.object({ metadata: Metadata });

/** OpenCode puts exit codes and real diffs into a result's metadata. */
export function viewOpenCodeTool(call: ToolCall, standard: ToolView, { root }: ToolContext): ToolView {
  const { exit, output, diff, files } = RawOutput.safeParse(call.rawOutput).data?.metadata ?? {};
  const done = call.status === "completed";
  if (standard.toolName === "exec" && done) {
    const stdout = output === "(no output)" ? "" : (output ?? "");
    return { ...standard, status: exit === 0 ? "completed" : "failed", result: { stdout, exitCode: exit } };
  }
  if (call.kind === "think") {
    const [prompt, description] = ["prompt", "description"].map((name) => stringField(call.rawInput, name));
    return { ...standard, toolName: "agent", input: { prompt, description } };
  }
  if (call.kind !== "edit") return call.title === "todowrite" ? { ...standard, hidden: true } : standard;

  const patched = (files ?? Metadata.safeParse(call.rawInput).data?.files)?.map(changeOf);
  if (patched)
    return { ...standard, toolName: "apply_patch", input: { changes: patched }, result: { changes: patched } };
  // A patch's files are only known once OpenCode asks about it.
  if (!["write", "edit"].includes(standard.toolName) && standard.status === "running")
    return { ...standard, status: "pending" };
  const path = posix.resolve(root, stringField(standard.input, "path") ?? "");
  return diff ? { ...standard, result: { changes: [{ path, kind: "update", diff: hunksOf(diff) }] } } : standard;
}

function changeOf({ filePath, type, movePath, patch }: z.infer<typeof PatchedFile>): FileChange {
  const kind = type === "add" || type === "delete" ? type : "update";
  return { path: filePath, kind, movedTo: movePath, diff: hunksOf(patch) };
}

function hunksOf(patch: string): string {
  return /^@@.*/ms.exec(patch)?.[0] ?? "";
}
