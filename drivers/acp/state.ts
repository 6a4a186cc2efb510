import type { ThreadContext } from "agent-drover/driver";
import { z } from "zod";
import { Choices } from "./choices.ts";

/** What a thread stores. An extension may keep fields of its own beside these. */
export const AcpState = z
  .looseObject({
    sessionId: z.string(),
    displaced: Choices,
    /** A digest of the standing instructions that the session was given. */
    instructed: z.string(),
    /** The session's running total, as last reported. */
    costUsd: z.number(),
  })
  .partial();
export type AcpState = z.infer<typeof AcpState>;

export function stateOf(thread: Pick<ThreadContext, "state">): AcpState {
  return AcpState.parse(thread.state);
}
