import { openAiCompatible } from "agent-drover/loop";

const { MODEL_URL, MODEL, MODEL_KEY } = process.env;

if (!MODEL_URL || !MODEL) {
  console.log("Skipped: set MODEL_URL and MODEL, and MODEL_KEY if the endpoint needs one.");
  process.exit(0);
}

/** Any AI SDK provider's model would do as well. */
export const model = openAiCompatible({ baseUrl: MODEL_URL, model: MODEL, apiKey: MODEL_KEY });
