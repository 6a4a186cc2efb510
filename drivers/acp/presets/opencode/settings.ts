import type { AgentContext } from "agent-drover/driver";
import { z } from "zod";

export const OpenCodeSettings = z.strictObject({
  provider: z
    .enum(["openai-compatible", "openai", "anthropic", "google", "openrouter"])
    .optional()
    .describe("The API that the key is for. Default: openai-compatible with a baseUrl, else openai."),
  models: z
    .array(z.string().trim().min(1))
    .max(100)
    .optional()
    .describe("The models of an openai-compatible endpoint, the default first."),
  contextTokens: z.int().min(8000).optional().describe("Their context window. Default: 128,000."),
});
export type OpenCodeSettings = z.infer<typeof OpenCodeSettings>;
export type Provider = NonNullable<OpenCodeSettings["provider"]>;

export function providerOf({ settings, baseUrl }: AgentContext<OpenCodeSettings>): Provider {
  return settings.provider ?? (baseUrl ? "openai-compatible" : "openai");
}
