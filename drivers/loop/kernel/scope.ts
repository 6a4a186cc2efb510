import type { Limits, Ports } from "./ports.ts";
import type { Progress } from "./snapshot.ts";

/** One cycle's view. Its ports and limits are those of its start, whatever is swapped meanwhile. */
export interface Scope {
  readonly agentId: string;
  readonly ports: Ports;
  readonly limits: Limits;
  readonly signal: AbortSignal;
  readonly progress: Progress;
  /** Whether a pause was asked for. Saying yes uses the request up. */
  takePause(): boolean;
}
