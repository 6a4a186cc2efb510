import type { AgentScripting, ModelReply, ModelRequest } from "agent-drover/testing";
import { issuer } from "./issuer.ts";

/** How the scripted model drives Claude Code. */
export const scripting: AgentScripting = {
  agent: (modelUrl) => ({ runtime: "claude-code", baseUrl: modelUrl, maxRetries: 2 }),
  routes: { "POST /messages/count_tokens": () => ({ input_tokens: 100 }) },
  aside,
  summarize: ({ messages }, summary) =>
    messages.findLast(({ role }) => role === "user")?.text.includes("<summary> block")
      ? { text: `<summary>${summary}</summary>` }
      : undefined,
  calls: {
    exec: (command) => ({ name: "Bash", input: { command } }),
    background: (command) => ({ name: "Bash", input: { command, run_in_background: true } }),
    read: (file_path) => ({ name: "Read", input: { file_path } }),
    write: (file_path, content) => ({ name: "Write", input: { file_path, content } }),
    edit: (file_path, old_string, new_string) => ({ name: "Edit", input: { file_path, old_string, new_string } }),
    hostTool: (server, name, input) => ({ name: `mcp__${server}__${name}`, input }),
    ask: (question, labels) => {
      const options = labels.map((label) => ({ label, description: label }));
      return { name: "AskUserQuestion", input: { questions: [{ question, header: "", multiSelect: false, options }] } };
    },
    plan: (steps) => ({
      name: "TodoWrite",
      input: { todos: steps.map(({ text, status }) => ({ content: text, activeForm: text, status })) },
    }),
    subagent: (prompt) => ({ name: "Agent", input: { prompt, description: "A task", run_in_background: false } }),
  },
  output: (input) => ({ toolCalls: [{ name: "StructuredOutput", input }] }),
  proposePlan: (plan) => [{ text: plan, toolCalls: [{ name: "ExitPlanMode", input: {} }] }],
  reachGoal: (request) => aside(request) ?? { text: "The goal is reached." },
  issuer,
  takesToken: true,
  models: ["sonnet", "haiku"],
  efforts: ["low", "high"],
  unaskedMode: "bypassPermissions",
  instructionsFile: "CLAUDE.md",
  skillsDirectory: ".claude/skills",
  forgetCommand: 'rm -rf "$HOME"/.claude/projects',
};

/** The calls without tools check a model's name, or whether a goal is met. */
function aside({ tools }: ModelRequest): ModelReply | undefined {
  return tools.length === 0 ? { text: JSON.stringify({ ok: true, reason: "It is done." }) } : undefined;
}
