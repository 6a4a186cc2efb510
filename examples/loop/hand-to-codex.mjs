// The loop plans, and Codex does the work in a container. Run `drover setup codex` first.
//   CODEX_KEY=... node hand-to-codex.mjs PROJECT_DIR DATA_DIR
import { createDrover } from "agent-drover";
import { defineTool, LoopAgent } from "agent-drover/loop";
import { z } from "zod";
import { model } from "./model.mjs";

const [directory, dataDir] = process.argv.slice(2);
const drover = await createDrover({ dataDir });
try {
  const codex = await drover.createAgent({
    runtime: "codex",
    apiKey: process.env.CODEX_KEY,
    baseUrl: process.env.CODEX_URL,
    model: "gpt-5.5",
    workspace: { directory },
    approvals: "allow",
  });

  const delegate = defineTool({
    name: "codex",
    description: "Has Codex carry out a coding task in the project, and returns its report.",
    permission: "exec",
    timeoutMs: 30 * 60_000,
    input: z.object({ task: z.string() }),
    async run({ task }, { signal }) {
      const turn = await (await codex.createThread()).prompt(task);
      signal.addEventListener("abort", () => turn.interrupt().catch(console.error));
      const { text, error } = await turn.result();
      if (error) throw new Error(error.message);
      return text;
    },
  });

  const agent = new LoopAgent({ model, tools: [delegate] });
  console.log((await agent.run({ input: "Have Codex add a NOTES.md to the project.", grants: ["exec"] })).text);
} finally {
  await drover.close();
}
