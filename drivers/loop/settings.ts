import { z } from "zod";

export const LoopSettings = z.strictObject({
  maxRounds: z.int().positive().default(200).describe("How many model calls a turn may make."),
  contextTokens: z
    .int()
    .min(1000)
    .default(128_000)
    .describe("The model's context window. The thread is compacted when it is four fifths full."),
  maxOutputTokens: z.int().positive().optional().describe("For each model call. Default: the endpoint's own."),
});
export type LoopSettings = z.infer<typeof LoopSettings>;
