import type { AgentScripting } from "agent-drover/testing";
import { SUMMARY_INSTRUCTIONS } from "./compaction.ts";

const MODELS = ["scripted", "scripted-large", "scripted-small"] as const;

/** How `loop` is run against the scripted model. */
export const loopScripting: AgentScripting = {
  agent: (modelUrl) => ({ runtime: "loop", baseUrl: `${modelUrl}/v1`, model: MODELS[0] }),
  routes: { "GET /models": () => ({ data: MODELS.map((id) => ({ id })) }) },
  summarize: (request, summary) => (request.messages[0]?.text === SUMMARY_INSTRUCTIONS ? { text: summary } : undefined),
  calls: {
    exec: (command) => ({ name: "exec", input: { command } }),
    read: (path) => ({ name: "read", input: { path } }),
    write: (path, content) => ({ name: "write", input: { path, content } }),
    edit: (path, oldText, newText) => ({ name: "edit", input: { path, oldText, newText } }),
    hostTool: (_server, name, input) => ({ name, input }),
    ask: (text, options) => ({ name: "ask_user", input: { questions: [{ text, options }] } }),
  },
  proposePlan: (plan) => [{ toolCalls: [{ name: "propose_plan", input: { plan } }] }],
  models: [MODELS[1], MODELS[2]],
  efforts: ["low", "high"],
  unaskedMode: "full-access",
  forgetCommand: 'rm -rf "$HOME/.loop"',
  lacks: ["cost"],
};
