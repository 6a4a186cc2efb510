import { type ApprovalCall, isProjectEdit, type ModeMenu } from "agent-drover/driver";

export const menu: ModeMenu = {
  defaultId: "strict",
  modes: [
    { id: "strict", name: "Ask first", description: "Asks before every command and every change to a file." },
    {
      id: "accept-edits",
      name: "Accept edits",
      description: "Changes the project's files unasked, and asks before every command.",
    },
    { id: "yolo", name: "Never ask", description: "Asks nothing. Only the container confines it.", warning: true },
  ],
};

export interface Permissions {
  readonly permissionMode?: string;
  readonly planMode: boolean;
  /** The project's directory. */
  readonly root: string;
}

/**
 * Codex itself always asks, and the mode says which of its questions reach the host. So a mode takes effect at once,
 * for sub-agents too, and plan mode binds, although to Codex 0.177 it is only a prompt.
 */
export function rule(call: ApprovalCall, permissions: Permissions): "allow" | "ask" | "deny" {
  const { permissionMode, planMode, root } = permissions;
  if (planMode) return call.toolName === "apply_patch" ? "deny" : "ask";
  if (permissionMode === "yolo") return "allow";
  return permissionMode === "accept-edits" && isProjectEdit(call, root) ? "allow" : "ask";
}
