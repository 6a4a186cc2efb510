import { posix } from "node:path";
import { digestOf } from "../kit/digest.ts";
import type { ApprovalCall } from "../port/decisions.ts";
import { isProjectEdit } from "./project-edits.ts";
import { EDIT_TOOLS, ExecInput, targetsOf } from "./targets.ts";

/**
 * What "allow for this thread" covers. Calls with the same key are: the same command in the same directory; any edits
 * of the project's ordinary files; edits or reads of the same other files; any calls of the same other tool.
 */
export function grantKey(call: ApprovalCall, { root }: { readonly root: string }): string {
  if (call.toolName === "exec") {
    const exec = ExecInput.safeParse(call.input).data;
    return `exec:${digestOf(exec?.command ? [exec.command.trim(), posix.resolve(root, exec.cwd ?? ".")] : call)}`;
  }
  const paths = targetsOf(call, root).flatMap((target) => (target.kind === "file" ? [target.path] : []));
  if (paths.length === 0) return `tool:${call.toolName}`;

  const access = EDIT_TOOLS.includes(call.toolName) ? "edit" : "read";
  if (!paths.every((path) => path !== undefined)) return `${access}:${digestOf(call)}`;
  const outside = new Set(paths.filter((path) => !isProjectEdit({ toolName: "write", input: { path } }, root)));
  return `${access}:${outside.size === 0 ? "project" : digestOf([...outside].sort())}`;
}
