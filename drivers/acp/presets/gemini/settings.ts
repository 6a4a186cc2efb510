import { z } from "zod";

export const GeminiSettings = z.strictObject({
  maxAttempts: z.int().min(1).max(10).optional().describe("How often a failing model call is tried. Default: 4."),
});
export type GeminiSettings = z.infer<typeof GeminiSettings>;
