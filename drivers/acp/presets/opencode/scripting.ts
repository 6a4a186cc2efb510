import type { AgentScripting } from "agent-drover/testing";

export const scripting: AgentScripting = {
  agent: (modelUrl) => ({ runtime: "opencode", baseUrl: `${modelUrl}/v1`, models: ["scripted", "swift", "wise"] }),
  summarize: ({ tools, text }, summary) => (tools.length === 0 && /summar/i.test(text) ? { text: summary } : undefined),
  calls: {
    exec: (command) => ({ name: "bash", input: { command, description: "Runs a command" } }),
    read: (filePath) => ({ name: "read", input: { filePath } }),
    write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
    edit: (filePath, oldString, newString) => ({ name: "edit", input: { filePath, oldString, newString } }),
    hostTool: (server, name, input) => ({ name: `${server}_${name}`, input }),
    plan: (steps) => ({
      name: "todowrite",
      input: { todos: steps.map(({ text, status }) => ({ content: text, status, priority: "medium" })) },
    }),
  },
  models: ["swift", "wise"],
  efforts: ["low", "high"],
  forgetCommand: 'rm -rf "$HOME/.local/share/opencode"',
  lacks: ["cost", "rejection_reason"],
};
