import type { StreamEvent } from "../port/events.ts";

export interface ObservedTurn {
  readonly turnId: string;
  readonly threadId: string;
  readonly agentId: string;
  readonly runtime: string;
  readonly model?: string;
  /** It starts within the request that asked for it, and not later from the queue. */
  readonly isInRequest: boolean;
}

/** Called as a turn starts here. What it returns gets the turn's events as they happen, and must not throw. */
export type TurnObserver = (turn: ObservedTurn) => ((event: StreamEvent) => void) | undefined;

/** What a host has in hand at one moment. */
export interface Load {
  readonly turns: number;
  readonly processes: { readonly live: number; readonly idle: number; readonly waiting: number };
}
