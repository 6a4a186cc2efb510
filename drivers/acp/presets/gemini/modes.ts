import type { ApprovalOutcome, ModeMenu } from "agent-drover/driver";
import type { AcpSession } from "../../session.ts";
import { stringField } from "../../translate/content.ts";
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
  const editsProject =
    ["write", "edit"].includes(toolName) && stringField(input, "path")?.startsWith(`${agent.workspace.root}/`);
  return permissionMode === "yolo" || (permissionMode === "autoEdit" && editsProject)
    ? { status: "approved" }
    : undefined;
}
