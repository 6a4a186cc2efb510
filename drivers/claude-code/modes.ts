import type { ModeMenu, ThreadContext } from "agent-drover/driver";

export const MODE_MENU: ModeMenu = {
  defaultId: "default",
  modes: [
    { id: "default", name: "Ask", description: "Asks before any edit, and any command that is not read-only." },
    {
      id: "acceptEdits",
      name: "Accept edits",
      description: "Edits files in the project, and asks before other commands.",
    },
    { id: "auto", name: "Auto", description: "Anthropic's classifier rules on each action. Where it cannot, it asks." },
    { id: "bypassPermissions", name: "Bypass permissions", description: "Asks for no approval.", warning: true },
  ],
};

/**
 * The CLI's mode for work, as against planning. It never gets `bypassPermissions`: once launched so that it can, it lets
 * everything through in plan mode too, and it refuses to run as root. For that mode we say yes to its questions instead.
 */
export function workingMode({ permissionMode = "default" }: ThreadContext): string {
  return permissionMode === "bypassPermissions" ? "acceptEdits" : permissionMode;
}
