import { type DriverEvent, publicMessage } from "agent-drover/driver";
import type { SystemFrame } from "../wire.ts";

/** What the CLI says about its own doings. */
export function noticesOf(frame: SystemFrame): DriverEvent[] {
  switch (frame.subtype) {
    case "status":
      return frame.status === "compacting" ? [{ type: "runtime_status", code: "compacting" }] : [];
    case "api_retry": {
      const args = { attempt: String(frame.attempt), maxAttempts: String(frame.max_retries), reason: frame.error };
      return [{ type: "runtime_status", code: "retrying", args }];
    }
    case "compact_boundary":
      if (frame.compact_metadata.trigger === "manual") return [];
      return [notice("context_compacted", "Claude Code summarized the conversation to make room.")];
    case "model_refusal_fallback":
      return [notice("model_rerouted", `${frame.original_model} refused, so ${frame.fallback_model} answered.`)];
    case "informational":
      return frame.level === "info" ? [] : [notice("runtime_warning", frame.content)];
    default:
      return [];
  }
}

function notice(code: string, message: string): DriverEvent {
  return { type: "runtime_notice", code, message: publicMessage(message) };
}
