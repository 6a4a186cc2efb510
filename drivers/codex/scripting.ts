import type { JsonObject } from "agent-drover/driver";
import type { AgentScripting, ModelReply, ModelRequest, ModelToolCall } from "agent-drover/testing";
import { issuer } from "./issuer.ts";

/** How the scripted model drives Codex. */
export const scripting: AgentScripting = {
  // The newer models call tools from JavaScript, and are not told of the plain ones.
  agent: (modelUrl) => ({ runtime: "codex", baseUrl: `${modelUrl}/v1`, model: "gpt-5.5" }),
  summarize: (request, summary) => (requestKind(request) === "compaction" ? { text: summary } : undefined),
  proposePlan: (plan) => [{ text: `<proposed_plan>\n${plan}\n</proposed_plan>` }],
  reachGoal,
  issuer,
  calls: {
    exec: (cmd) => ({ name: "exec_command", input: { cmd, yield_time_ms: 30_000 } }),
    background: (cmd) => ({ name: "exec_command", input: { cmd, yield_time_ms: 250 } }),
    write: (path, content) => patch(`*** Add File: ${path}`, marked("+", content.slice(0, -1))),
    edit: (path, oldText, newText) =>
      patch(`*** Update File: ${path}`, "@@", marked("-", oldText), marked("+", newText)),
    hostTool: (server, name, input) => ({ namespace: `mcp__${server}`, name, input }),
    ask: (question, options) => {
      const choices = options.map((label) => ({ label, description: label }));
      const questions = [{ id: "choice", header: "", question, options: choices }];
      return { namespace: "message_user", name: "request_user_input", input: { questions } };
    },
    plan: (steps) => ({
      name: "update_plan",
      input: { plan: steps.map(({ text, status }) => ({ step: text, status })) },
    }),
    subagent: (message) => ({ namespace: "multi_agent_v1", name: "spawn_agent", input: { message } }),
  },
  models: ["gpt-5.6-sol", "gpt-5.6-terra"],
  efforts: ["high", "xhigh"],
  unaskedMode: "yolo",
  skillsDirectory: ".agents/skills",
  forgetCommand: 'rm -rf "$HOME"/.codex/sessions',
  lacks: ["cost"],
};

function requestKind({ headers }: ModelRequest): unknown {
  const metadata: JsonObject = JSON.parse(String(headers["x-codex-turn-metadata"] ?? "{}"));
  return metadata.request_kind;
}

function reachGoal({ toolResults }: ModelRequest): ModelReply {
  if (toolResults.some((result) => result.includes('"status":"complete"'))) return { text: "The goal is reached." };
  return { toolCalls: [{ namespace: "goals", name: "update_goal", input: { status: "complete" } }] };
}

function patch(...lines: string[]): ModelToolCall {
  return { name: "apply_patch", freeform: true, input: ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n") };
}

function marked(mark: string, text: string): string {
  return text.replace(/^/gm, mark);
}
