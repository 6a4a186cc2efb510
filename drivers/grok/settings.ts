import type { AgentContext } from "agent-drover/driver";
import { z } from "zod";

export const GrokSettings = z.strictObject({
  foregroundSeconds: z
    .number()
    .positive()
    .max(36_000)
    .optional()
    .describe("How long the agent waits for a command before that moves to the background. Default: 120."),
  maxRetries: z.int().min(0).max(100).optional().describe("How often a failed model call is repeated. Default: 15."),
  subagents: z.boolean().optional().describe("Whether the agent may start sub-agents. Default: true."),
});
export type GrokSettings = z.infer<typeof GrokSettings>;

export type GrokAgent = AgentContext<GrokSettings>;
