import { type AgentContext, JsonObject, type ThreadContext } from "agent-drover/driver";
import { z } from "zod";

export const CodexSettings = z.strictObject({
  reasoningSummary: z
    .enum(["auto", "concise", "detailed", "none"])
    .optional()
    .describe("How much of its reasoning the model reports. Default: `none`, as in Codex."),
  serviceTier: z.string().min(1).optional().describe("The vendor's service tier, such as `priority` or `flex`."),
  terminals: z
    .boolean()
    .optional()
    .describe("Lets commands run in a terminal. Codex types into a running terminal without asking, in every mode."),
  config: JsonObject.optional().describe("More of Codex's `config.toml`. The keys that Drover sets take precedence."),
});
export type CodexSettings = z.infer<typeof CodexSettings>;

export type CodexAgent = AgentContext<CodexSettings>;
export type CodexThread = ThreadContext<CodexSettings>;
