// A write waits for approval. The checkpoint is JSON, so any process can resume the run later.
import { defineTool, LoopAgent } from "agent-drover/loop";
import { z } from "zod";
import { model } from "./model.mjs";

const refund = defineTool({
  name: "refund",
  description: "Refunds an order in full.",
  permission: "write",
  input: z.object({ order: z.string() }),
  run: ({ order }) => `Order ${order} is refunded.`,
});

const agent = new LoopAgent({ model, tools: [refund], approvals: "ask" });
let result = await agent.runDetailed({ input: "Refund order A-17.", grants: ["write"] });

while (result.status === "suspended") {
  const stored = JSON.stringify(result.checkpoint);
  const replies = result.waits.map(({ id, call }) => {
    console.log(`Approving ${call.name} ${JSON.stringify(call.input)}`);
    return { id, approve: true };
  });
  result = await agent.resumeDetailed(JSON.parse(stored), replies);
}

if (result.status === "aborted") throw result.error;
console.log(result.text);
