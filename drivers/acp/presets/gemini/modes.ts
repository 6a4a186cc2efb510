import { type ApprovalOutcome, type ModeMenu, ruleOn } from "agent-drover/driver";
import { ACCEPT_EDITS } from "../../edit-rules.ts";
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
export function ruleByMode({ toolName, input }: ToolView, session: AcpSession): ApprovalOutcome | undefined {
  const { permissionMode, agent } = session.thread;
  if (session.choices.menu("mode")?.current === "plan") return undefined;
  const rules = permissionMode === "yolo" ? "allow" : permissionMode === "autoEdit" ? ACCEPT_EDITS : "ask";
  const { decision } = ruleOn(
    rules,
    { toolCallId: "", toolName, input },
    { root: agent.workspace.root, planMode: false },
  );
  return decision === "allow" ? { status: "approved" } : undefined;
}
