import { scripting as gemini } from "../../dist/drivers/acp/presets/gemini/scripting.js";
import { scripting as opencode } from "../../dist/drivers/acp/presets/opencode/scripting.js";
import { demoScriptings } from "../../dist/src/builtin-drivers.js";
import { API_KEY } from "./settings.mjs";

/** How the scripted model drives each runtime. */
export const SCRIPTINGS = { ...demoScriptings, opencode, gemini };

/** An agent with default settings. */
export function agentInput(runtime, model) {
  return { ...SCRIPTINGS[runtime].agent(model.urls[runtime]), apiKey: API_KEY };
}
