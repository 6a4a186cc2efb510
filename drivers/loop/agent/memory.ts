import { DroverError } from "agent-drover/driver";
import type { Awaitable, Message } from "../kernel/index.ts";

export interface SessionMemory {
  /** Once for a run, before its input is added. */
  load(sessionId: string): Awaitable<readonly Message[]>;
  /** The whole conversation, and only after a run that succeeded. */
  save(sessionId: string, messages: readonly Message[]): Awaitable<void>;
}

/** Keeps each session's last messages in this process. */
export function windowMemory(maxMessages: number): SessionMemory {
  if (!Number.isInteger(maxMessages) || maxMessages < 1)
    throw new DroverError("invalid_config", `A window holds a whole number of messages from 1 up, not ${maxMessages}.`);
  const sessions = new Map<string, readonly Message[]>();
  return {
    load: (sessionId) => [...(sessions.get(sessionId) ?? [])],
    save(sessionId, messages): void {
      const window = messages.slice(-maxMessages);
      // Models refuse a tool's result whose call is gone.
      const start = window.findIndex(({ role }) => role !== "tool");
      sessions.set(sessionId, start === -1 ? [] : window.slice(start));
    },
  };
}
