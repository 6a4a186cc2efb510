import { posix } from "node:path";
import { z } from "zod";
import type { ApprovalCall } from "../port/decisions.ts";
import { commandsOf } from "./commands.ts";
import { type SimpleCommand, UNKNOWN_COMMAND } from "./shell-reader.ts";

/** One of the things that a call does. Each is ruled on by itself. */
export type Target =
  | { readonly kind: "command"; readonly command: SimpleCommand }
  /** `path` is absolute and normal. It is absent when the call does not say for sure which file it means. */
  | { readonly kind: "file"; readonly path?: string }
  | { readonly kind: "other" };

/** Runtimes differ in which of these they use for the same change, so a policy treats them as one. */
export const EDIT_TOOLS: readonly string[] = ["write", "edit", "apply_patch"];

export const ExecInput = z.object({ command: z.string(), cwd: z.string().nullish() });
const FileInput = z.object({ path: z.string() });
const SearchInput = z.object({ path: z.string().default(".") });
const PatchInput = z.object({ changes: z.array(FileInput.extend({ movedTo: z.string().nullish() })).min(1) });

/** Never empty. The input comes from the workspace, so it may have any shape. */
export function targetsOf({ toolName, input }: ApprovalCall, root: string): Target[] {
  const file = (path: string | undefined): Target =>
    !path || path.startsWith("~") ? { kind: "file" } : { kind: "file", path: posix.resolve(root, path) };
  switch (toolName) {
    case "exec": {
      const commands = commandsOf(ExecInput.safeParse(input).data?.command ?? "");
      return (commands.length > 0 ? commands : [UNKNOWN_COMMAND]).map((command) => ({ kind: "command", command }));
    }
    case "read":
    case "write":
    case "edit":
      return [file(FileInput.safeParse(input).data?.path)];
    case "search":
      return [file(SearchInput.safeParse(input).data?.path)];
    case "apply_patch": {
      const changes = PatchInput.safeParse(input).data?.changes;
      return changes?.flatMap(({ path, movedTo }) => [path, movedTo ?? path].map(file)) ?? [{ kind: "file" }];
    }
    default:
      return [{ kind: "other" }];
  }
}
