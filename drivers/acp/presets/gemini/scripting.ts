import type { AgentScripting } from "agent-drover/testing";

export const scripting: AgentScripting = {
  agent: (modelUrl) => ({ runtime: "gemini", baseUrl: modelUrl, model: "gemini-3.8-flash", maxAttempts: 2 }),
  calls: {
    exec: (command) => ({ name: "run_shell_command", input: { command } }),
    read: (path) => ({ name: "read_file", input: { file_path: path } }),
    write: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
    edit: (path, oldText, newText) => ({
      name: "replace",
      input: { file_path: path, instruction: "Replace the text", old_string: oldText, new_string: newText },
    }),
    hostTool: (server, name, input) => ({ name: `mcp_${server}_${name}`, input }),
  },
  models: ["gemini-2.5-pro", "gemini-3.5-flash-lite"],
  unaskedMode: "yolo",
  forgetCommand: 'rm -rf "$HOME/.gemini/tmp"',
  lacks: ["exit_codes", "cost", "live_usage", "rejection_reason", "retraction", "stop_reasons"],
};
