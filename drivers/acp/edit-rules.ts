import type { ApprovalRule } from "agent-drover/driver";

/** What is at these paths can make a program run. */
const GUARDED = [".git", ".grok", ".claude", ".cursor", ".gemini", ".agents", ".env", ".envrc", ".mcp.json"];

/** The rules of a mode that changes the project's files unasked. */
export const ACCEPT_EDITS: ApprovalRule[] = [
  ...GUARDED.map((path): ApprovalRule => ({ tool: "edit", path, decision: "ask" })),
  { tool: "edit", path: ".", decision: "allow" },
];
