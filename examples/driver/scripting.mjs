/** @type {import("agent-drover/testing").AgentScripting} */
export const scripting = {
  agent: (modelUrl) => ({ runtime: "toy", baseUrl: `${modelUrl}/v1`, model: "usual" }),
  calls: { exec: (command) => ({ name: "shell", input: { command } }) },
  models: ["large", "small"],
  forgetCommand: 'rm "$HOME"/*.session',
  lacks: ["reasoning", "images", "cost", "cached_usage", "project_config", "retries", "stop_reasons"],
};
