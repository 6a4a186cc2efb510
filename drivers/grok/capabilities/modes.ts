import { ACCEPT_EDITS, type ApprovalOutcome, type ApprovalRule, type ModeMenu, ruleOn } from "agent-drover/driver";
import type { AcpSession, ToolView } from "../../acp/index.ts";
import { grokHome } from "../home.ts";
import { grokState } from "../state.ts";

export const menu: ModeMenu = {
  defaultId: "ask",
  modes: [
    {
      id: "ask",
      name: "Ask first",
      description: "Asks before each change to a file, and each command that could make one.",
    },
    {
      id: "accept-edits",
      name: "Accept edits",
      description: "Changes the project's files unasked, and asks before each command that could change one.",
    },
    {
      id: "always-approve",
      name: "Never ask",
      description: "Asks nothing. Only the container confines it.",
      warning: true,
    },
  ],
};

const UNASKED = new Map<string | undefined, ApprovalRule[]>([
  ["accept-edits", ACCEPT_EDITS],
  ["always-approve", [{ decision: "allow" }]],
]);

/**
 * Grok itself always asks, and the mode says which of its questions reach the host. So a mode needs no new session and
 * holds for sub-agents, and plan mode binds the shell too, which Grok 1.0.41 leaves free.
 */
export function rule({ toolName, input }: ToolView, session: AcpSession): ApprovalOutcome | undefined {
  const { permissionMode, agent } = session.thread;
  const allows = (rules: ApprovalRule[], planMode = false): boolean =>
    ruleOn(rules, { toolCallId: "", toolName, input }, { root: agent.workspace.root, planMode }).decision === "allow";
  const planning = session.choices.menu("mode")?.current === "plan";
  const unasked =
    allows([{ tool: "exec", decision: "allow" }], true) ||
    allows(housekeeping(session)) ||
    allows(UNASKED.get(permissionMode) ?? [], planning);
  return unasked ? { status: "approved" } : undefined;
}

/** A sub-agent's calls are asked about one by one, and a goal's planner and verifiers write outside the project. */
function housekeeping(session: AcpSession): ApprovalRule[] {
  const pursuing = grokState(session).goal?.status === "active";
  const paths = pursuing ? [`${grokHome(session.thread.agent)}/sessions/*/${session.id}/goal`, "/tmp/grok-goal-*"] : [];
  return [
    { tool: "agent", decision: "allow" },
    ...paths.map((path) => ({ tool: "edit", path, decision: "allow" as const })),
  ];
}
