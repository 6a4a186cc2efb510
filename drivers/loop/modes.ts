import { posix } from "node:path";
import { isProjectEdit, type ModeMenu, ruleOn, type ThreadContext } from "agent-drover/driver";
import type { Policy, PolicyRequest } from "./agent/index.ts";
import type { Ruling } from "./kernel/index.ts";
import type { HostTool } from "./tools/host.ts";
import { PROPOSE_PLAN } from "./tools/propose-plan.ts";

export const MODES: ModeMenu = {
  defaultId: "default",
  modes: [
    { id: "default", name: "Ask first", description: "Reads the project freely, and asks before edits and commands." },
    { id: "accept-edits", name: "Accept edits", description: "Edits the project freely, and asks before commands." },
    { id: "full-access", name: "Full access", description: "Asks about nothing in the workspace.", warning: true },
  ],
};

const ALLOW: Ruling = { verdict: "allow" };
const ASK: Ruling = { verdict: "ask" };

/** What the thread's modes let run unasked. Who answers the rest is the host's affair. */
export function modePolicy(thread: ThreadContext, hostTools: readonly HostTool[]): Policy {
  return (request) => {
    const hosted = hostTools.find(({ name }) => name === request.tool.name);
    if (!hosted) return ruleOnWorkspaceTool(thread, request);
    return hosted.asks ? ASK : ALLOW;
  };
}

function ruleOnWorkspaceTool(thread: ThreadContext, { callId, tool, input }: PolicyRequest): Ruling {
  const { root } = thread.agent.workspace;
  if (tool.name === "ask_user") return ALLOW;
  if (tool.name === PROPOSE_PLAN) return thread.planMode ? ASK : ALLOW;
  const call = { toolCallId: callId, toolName: tool.name, input };
  if (thread.planMode) {
    const { decision, reason } = ruleOn("allow", call, { root, planMode: true });
    if (decision === "deny") return { verdict: "deny", reason };
  }
  if (thread.permissionMode === "full-access") return ALLOW;
  if (tool.permission === "exec") return ASK;
  const [firstStep] = posix.relative(root, posix.resolve(root, Object(input).path)).split("/");
  if (firstStep === "..") return { verdict: "ask", reason: "The path is outside the project." };
  if (tool.permission === "read") return ALLOW;
  return thread.permissionMode === "accept-edits" && isProjectEdit(call, root) ? ALLOW : ASK;
}
