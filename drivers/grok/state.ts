import { Goal, type JsonObject } from "agent-drover/driver";
import { z } from "zod";

/** What a thread stores beside the ACP core's fields. */
const GrokState = z
  .object({
    /** A digest of the standing instructions that the session began with. They outlast a compaction. */
    firstInstructions: z.string(),
    /** A digest of those that it was told last. */
    lastInstructions: z.string(),
    goal: Goal,
    /** The goal was cleared, and Grok has not been told yet. */
    goalDropped: z.boolean(),
  })
  .partial();
type GrokState = z.infer<typeof GrokState>;

export function grokState({ state }: { readonly state: JsonObject }): GrokState {
  return GrokState.parse(state);
}

/** The core saves it when the turn ends. */
export function remember(session: { state: JsonObject }, fields: GrokState): void {
  session.state = { ...session.state, ...fields };
}
