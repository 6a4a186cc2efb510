import type { Failure } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import type { AgentProcess } from "../port/processes.ts";
import { type ChannelOptions, openChannel } from "./channel.ts";

export interface LineOptions extends ChannelOptions {
  /** Gets each JSON object, in order. What it throws is logged, and reading goes on. */
  onMessage(message: JsonObject): void;
}

export interface LineConnection {
  /** Never waits. Once the connection has closed it does nothing. */
  send(message: unknown): void;
  /** Resolves with why the connection ended, after the last message was handled. */
  readonly closed: Promise<Failure>;
}

/**
 * Speaks newline-delimited JSON with a process. Other lines are logged and skipped. The process is closed if it sends
 * a line of over 64 MiB (`frame_too_large`) or stops reading its input (`runtime_stalled`).
 */
export function connectLines(process: AgentProcess, options: LineOptions): LineConnection {
  return openChannel(process, options, (message) => void options.onMessage(message));
}
