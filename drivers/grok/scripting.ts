import type { AgentScripting, ModelReply, ModelRequest, ModelToolCall } from "agent-drover/testing";
import { issuer } from "./issuer.ts";

const MODELS = ["grok-scripted", "grok-scripted-fast", "grok-scripted-deep"] as const;

/** How the scripted model drives Grok Build. */
export const scripting: AgentScripting = {
  agent: (modelUrl) => ({ runtime: "grok", baseUrl: `${modelUrl}/v1` }),
  routes: { "GET /models": () => ({ data: MODELS.map(describeModel) }) },
  aside: ({ tools }) =>
    tools.includes("session_title")
      ? { toolCalls: [{ name: "session_title", input: { session_title: "A task" } }] }
      : undefined,
  // Grok refuses a summary of a few words.
  summarize: (request, summary) =>
    isCall(request, "compact")
      ? { text: `<summary>${summary}${"\nNothing is left to do.".repeat(30)}</summary>` }
      : undefined,
  reachGoal,
  proposePlan: (plan) => [
    ({ text }) => ({ toolCalls: [write(/\/[\w%./-]+\/plan\.md/.exec(text)?.[0] ?? "plan.md", plan)] }),
    { toolCalls: [{ name: "exit_plan_mode", input: {} }] },
  ],
  calls: {
    exec: (command) => ({ name: "run_terminal_command", input: { command, description: "Run a command" } }),
    background: (command) => ({
      name: "run_terminal_command",
      input: { command, description: "Start a command", background: true },
    }),
    read: (path) => ({ name: "read_file", input: { target_file: path } }),
    write,
    edit: (path, oldText, newText) => ({
      name: "search_replace",
      input: { file_path: path, old_string: oldText, new_string: newText },
    }),
    hostTool: (server, name, input) => ({
      name: "use_tool",
      input: { tool_name: `${server}__${name}`, tool_input: input },
    }),
    ask: (question, labels) => ({
      name: "ask_user_question",
      input: { questions: [{ question, options: labels.map((label) => ({ label, description: label })) }] },
    }),
    plan: (steps) => ({
      name: "todo_write",
      input: { todos: steps.map(({ text, status }, index) => ({ id: String(index), content: text, status })) },
    }),
    subagent: (prompt) => ({ name: "spawn_subagent", input: { prompt, description: "Help out", background: false } }),
  },
  models: [MODELS[1], MODELS[2]],
  efforts: ["low", "high"],
  unaskedMode: "always-approve",
  skillsDirectory: ".grok/skills",
  forgetCommand: 'rm -rf "$HOME"/.grok/sessions',
  issuer,
  // Grok reports what the endpoint says that a call cost, and the scripted model says nothing.
  lacks: ["cost", "revocation"],
};

function describeModel(id: string): unknown {
  return {
    id,
    apiBackend: "responses",
    contextWindow: 256_000,
    supportsBackendSearch: true,
    supportsReasoningEffort: true,
    reasoningEffort: "medium",
    reasoningEfforts: ["low", "medium", "high"].map((value) => ({ value, label: value, default: value === "medium" })),
  };
}

/** Plays the planner, the worker, the evaluator, the verifiers and the summarizer. */
function reachGoal(request: ModelRequest): ModelReply {
  if (isCall(request, "goal-eval")) {
    return {
      text: JSON.stringify({
        decision: "candidate_complete",
        evidence: "It is done.",
        next_step: "Verify.",
        blocker_key: "",
      }),
    };
  }
  const [verdictFile] = /\/\S+\/goal-verdict-[\w-]+\.json/.exec(request.prompt) ?? [];
  const [planFile] = /\/[\w%./-]+\/goal\/plan-[\w-]+\.md/.exec(request.prompt) ?? [];
  const written = request.toolResults.length > 0;
  if (verdictFile) {
    const verdict = { refuted: false, findings: [], evidence: "It is done.", confidence: "high", blocking: "none" };
    return written ? { text: "Not Refuted" } : { toolCalls: [write(verdictFile, JSON.stringify(verdict))] };
  }
  return planFile && !written ? { toolCalls: [write(planFile, "# Plan\n- [ ] Do it.\n")] } : { text: "Done" };
}

function isCall({ headers }: ModelRequest, purpose: string): boolean {
  return String(headers["x-grok-req-id"]).startsWith(`xai-${purpose}-`);
}

function write(path: string, content: string): ModelToolCall {
  return { name: "write", input: { file_path: path, content } };
}
