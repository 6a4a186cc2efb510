import { demoScriptings, geminiScripting, openCodeScripting } from "../../dist/bench.js";
import { API_KEY } from "./settings.mjs";

/** How the scripted model drives each runtime. */
export const SCRIPTINGS = { ...demoScriptings, opencode: openCodeScripting, gemini: geminiScripting };

/** An agent with default settings. */
export function agentInput(runtime, model) {
  return { ...SCRIPTINGS[runtime].agent(model.urls[runtime]), apiKey: API_KEY };
}
