import type { ApprovalCall } from "../port/decisions.ts";
import { type ApprovalRule, ruleOn } from "./rules.ts";

/** What is at these paths can make a program run, through git, a shell or some runtime that shares the project. */
const GUARDED = ".git .env .envrc .mcp.json .agents .claude .codex .cursor .gemini .grok .opencode".split(" ");

/** The rules of a mode that changes the project's files unasked. */
export const ACCEPT_EDITS: ApprovalRule[] = [
  ...GUARDED.map((path): ApprovalRule => ({ tool: "edit", path, decision: "ask" })),
  { tool: "edit", path: ".", decision: "allow" },
];

/** Whether such a mode lets this call run. */
export function isProjectEdit({ toolName, input }: Pick<ApprovalCall, "toolName" | "input">, root: string): boolean {
  return ruleOn(ACCEPT_EDITS, { toolCallId: "", toolName, input }, { root, planMode: false }).decision === "allow";
}
