// The kernel alone: you supply all seven ports and every limit. It needs no model.
import { completeHooks, Kernel } from "agent-drover/loop";

const kernel = await Kernel.assemble({
  id: "adder",
  limits: { maxRounds: 4, thinkRetries: 0, toolRetries: 0, toolTimeoutMs: 1000, maxParallel: 1, atomicRounds: false },
  ports: {
    thinker: {
      think({ messages }) {
        const last = messages.at(-1);
        if (last.role === "tool") return { text: `The sum is ${last.text}.` };
        return { text: "", calls: [{ id: "1", name: "add", input: last.text.match(/\d+/g).map(Number) }] };
      },
    },
    effector: {
      traits: () => ({ parallel: true, repeatable: true }),
      act: ({ input }) => ({ text: String(input.reduce((sum, term) => sum + term)) }),
    },
    sandbox: { bounds: () => "Arithmetic only.", ruleOnCall: () => ({ verdict: "allow" }), ruleOnText: null },
    budget: { maxTokens: Infinity, trimContext: (context) => context, trimMessages: (messages) => messages },
    memory: { recall: () => [], remember() {} },
    hooks: completeHooks({}),
    closer: { close() {} },
  },
});

for await (const event of kernel.run("Add 19 and 23")) {
  if (event.type === "ruling") console.log(`${event.call.name}: ${event.verdict}`);
  if (event.type === "text") console.log(event.text);
}
await kernel.close();
