import { type DriverEvent, type Notice, publicMessage } from "agent-drover/driver";
import type { SystemFrame } from "../wire.ts";

/** What the CLI says about its own doings. */
export function noticesOf(frame: SystemFrame): DriverEvent[] {
  switch (frame.subtype) {
    case "status":
      return frame.status === "compacting" ? [{ type: "runtime_status", code: "compacting" }] : [];
    case "api_retry": {
      const args = { attempt: String(frame.attempt), maxRetries: String(frame.max_retries), reason: frame.error };
      return [{ type: "runtime_status", code: "retrying", args }];
    }
    case "compact_boundary":
      if (frame.compact_metadata.trigger === "manual") return [];
      return [notice("context_compacted", "Claude Code summarized the conversation to make room.")];
    case "model_fallback":
    case "model_refusal_fallback": {
      const { subtype, original_model: chosen, fallback_model: model } = frame;
      const why = subtype === "model_fallback" ? "was not available" : "refused";
      return [notice("model_rerouted", `${chosen} ${why}, so ${model} answered.`, { model })];
    }
    case "informational":
      return frame.level === "info" ? [] : [notice("runtime_warning", frame.content)];
    default:
      return [];
  }
}

function notice(code: string, message: string, args?: Notice["args"]): DriverEvent {
  return { type: "runtime_notice", code, message: publicMessage(message), args };
}
