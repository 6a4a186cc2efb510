// Agents know nothing of each other. To delegate, make one a tool of the other.
import { defineTool, LoopAgent } from "agent-drover/loop";
import { z } from "zod";
import { model } from "./model.mjs";

const translator = new LoopAgent({ model, instructions: "Translate into French. Answer with the translation alone." });

const translate = defineTool({
  name: "translate",
  description: "Has a translator put text into French.",
  permission: "read",
  input: z.object({ text: z.string() }),
  run: async ({ text }, { signal }) => (await translator.run({ input: text, signal })).text,
});

const { text } = await new LoopAgent({ model, tools: [translate] }).run("How do I say 'good morning' in French?");
console.log(text);
