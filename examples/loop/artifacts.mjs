// A large result stays with you. The model gets its name, and reads only the part that it needs.
import { defineTool, LoopAgent, toolResult } from "agent-drover/loop";
import { z } from "zod";
import { model } from "./model.mjs";

const artifacts = new Map();

const listOrders = defineTool({
  name: "list_orders",
  description: "Finds all orders, and returns a ref to the list.",
  permission: "read",
  run() {
    const rows = Array.from({ length: 5000 }, (_, index) => `order A-${index + 1}`);
    const ref = `orders-${artifacts.size + 1}`;
    artifacts.set(ref, rows);
    return toolResult({ forModel: `Found ${rows.length} orders.`, ref, metadata: { rows: rows.length } });
  },
});

const readRows = defineTool({
  name: "read_rows",
  description: "Reads up to 20 rows of a list, counted from 1.",
  permission: "read",
  input: z.object({ ref: z.string(), from: z.int().min(1), count: z.int().min(1).max(20) }),
  run({ ref, from, count }) {
    const rows = artifacts.get(ref)?.slice(from - 1, from - 1 + count);
    return rows?.join("\n") ?? toolResult({ forModel: `There is no list ${ref}.`, isError: true });
  },
});

const agent = new LoopAgent({ model, tools: [listOrders, readRows] });
console.log((await agent.run("Which is the last order?")).text);
