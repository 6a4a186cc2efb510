import { type ApprovalOutcome, isProjectEdit, type ModeMenu } from "agent-drover/driver";
import type { AcpSession } from "../../session.ts";
import type { ToolView } from "../../translate/tool-view.ts";

export const menu: ModeMenu = {
  defaultId: "default",
  modes: [
    { id: "default", name: "Default", description: "Asks before edits, and before commands that do more than read." },
    { id: "autoEdit", name: "Auto edit", description: "Edits the project's files unasked." },
    { id: "yolo", name: "YOLO", description: "Asks nothing.", warning: true },
  ],
};

/** Gemini CLI allows its looser modes only in a trusted folder. So it stays in its default one, and we answer for them. */
export function ruleByMode(view: ToolView, session: AcpSession): ApprovalOutcome | undefined {
  const { permissionMode, agent } = session.thread;
  if (session.choices.menu("mode")?.current === "plan") return undefined;
  const unasked =
    permissionMode === "yolo" || (permissionMode === "autoEdit" && isProjectEdit(view, agent.workspace.root));
  return unasked ? { status: "approved" } : undefined;
}
