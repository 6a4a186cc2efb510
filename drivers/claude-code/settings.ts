import { z } from "zod";

/** The fields of an agent that only `claude-code` has. */
export const Settings = z.strictObject({
  auth: z
    .enum(["api_key", "bearer"])
    .optional()
    .describe("How the key is sent: as `x-api-key` (the default), or as a bearer token, which many gateways want."),
  fallbackModel: z.string().trim().min(1).optional().describe("Answers while the chosen model is overloaded."),
  maxRounds: z.int().positive().optional().describe("Ends a turn as `max_rounds` after this many model calls."),
  maxRetries: z.int().min(0).max(15).optional().describe("How often a failed model call is repeated. Default: 10."),
  deny: z
    .array(z.string().trim().min(1))
    .optional()
    .describe("Claude Code permission rules that refuse a call in every mode, such as `Bash(git push *)`."),
});
export type Settings = z.infer<typeof Settings>;
