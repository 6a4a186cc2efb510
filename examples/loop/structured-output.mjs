// The answer is parsed and checked. One that does not fit aborts the run with `output_invalid`.
import { LoopAgent } from "agent-drover/loop";
import { z } from "zod";
import { model } from "./model.mjs";

const agent = new LoopAgent({
  model,
  instructions: "Triage the bug report.",
  outputSchema: z.object({ severity: z.enum(["low", "high"]), area: z.string() }),
});

const { output } = await agent.run("Checkout charges the card twice.");
console.log(`${output.severity}: ${output.area}`);
