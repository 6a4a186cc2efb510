import { ApprovalPolicy, ruleOn, type Tool } from "agent-drover/driver";
import type { Awaitable, Ruling } from "../kernel/index.ts";
import type { RunInfo } from "./request.ts";

/** A call whose tool exists and whose input passed the tool's checks. */
export interface PolicyRequest {
  readonly run: RunInfo;
  readonly callId: string;
  readonly tool: Tool;
  readonly input: unknown;
}

/** A throw denies. */
export type Policy = (request: PolicyRequest) => Awaitable<Ruling>;

/** Deny by default: only reading, and what the run was granted. */
export function permissionPolicy({ run, tool: { name, permission } }: PolicyRequest): Ruling {
  if (permission === "read" || run.grants?.includes(permission)) return { verdict: "allow" };
  return { verdict: "deny", reason: `${name} needs the permission "${permission}", which this run was not granted` };
}

/** As everywhere in Drover, a tool that only reads runs unasked, unless a rule says otherwise. */
export function approverOf(approvals: ApprovalPolicy | Policy): Policy {
  if (typeof approvals === "function") return approvals;
  const forWrites = ApprovalPolicy.parse(approvals);
  const forReads: ApprovalPolicy = typeof forWrites === "string" ? "allow" : [...forWrites, { decision: "allow" }];
  return ({ callId, tool, input }) => {
    const call = { toolCallId: callId, toolName: tool.name, input };
    const rules = tool.permission === "read" ? forReads : forWrites;
    const { decision, reason } = ruleOn(rules, call, { root: process.cwd(), planMode: false });
    return { verdict: decision, reason };
  };
}
