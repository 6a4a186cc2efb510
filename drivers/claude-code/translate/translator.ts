import { type DriverEvent, type Failure, PlanStep, type TurnResult } from "agent-drover/driver";
import { z } from "zod";
import { type AssistantFrame, joinTexts, type OutputFrame, type ToolUse, type UserFrame } from "../wire.ts";
import { endingOf } from "./ending.ts";
import { noticesOf } from "./notices.ts";
import { isToolOf, type ToolCall, toolCall } from "./tool-calls.ts";
import { type ToolOutcome, toolOutcome } from "./tool-results.ts";
import { UsageMeter } from "./usage.ts";
import { Words } from "./words.ts";

/** These reach the caller as a card, a plan or the turn's output. */
const UNSHOWN_TOOLS = new Set(["AskUserQuestion", "ExitPlanMode", "TodoWrite", "StructuredOutput"]);

const Todos = z.object({ todos: z.array(z.object({ content: z.string(), status: PlanStep.shape.status })) });

export interface TranslatorOptions {
  /** The project's directory. */
  readonly root: string;
  /** The name of the host's MCP server, whose calls the host reports itself. */
  readonly mount?: string;
}

/** Turns the frames of one turn into events. It does no I/O. */
export class Translator {
  /** How the latest native turn ended. */
  ending: TurnResult | Failure | undefined;
  /** The uuid of the latest message in the native session. */
  anchor: string | undefined;
  compacted = false;
  readonly usage = new UsageMeter();
  readonly #options: TranslatorOptions;
  readonly #words = new Words();
  readonly #open = new Map<string, ToolCall>();
  readonly #background = new Set<string>();
  /** The main agent's calls, by the uuid of the frame that made them. */
  readonly #callsOf = new Map<string, string[]>();
  #apiError: string | undefined;
  #commandOutput: string | undefined;

  constructor(options: TranslatorOptions) {
    this.#options = options;
  }

  translate(frame: OutputFrame): DriverEvent[] {
    switch (frame.type) {
      case "stream_event":
        return [...this.#words.streamed(frame), ...this.usage.streamed(frame)];
      case "assistant":
        return frame.parent_tool_use_id ? this.#subagent(frame, frame.parent_tool_use_id) : this.#assistant(frame);
      case "user":
        return this.#user(frame);
      case "system":
        if (frame.subtype === "compact_boundary") {
          this.compacted = true;
          this.usage.compacted(frame.compact_metadata.post_tokens ?? 0);
        }
        return noticesOf(frame);
      case "result":
        this.ending = endingOf(frame, this.#apiError);
        this.#apiError = undefined;
        return [this.usage.settle(frame)];
      default:
        return [];
    }
  }

  /** What the agent, or else a command, said last. */
  get lastText(): string | undefined {
    return this.#words.lastText ?? this.#commandOutput;
  }

  isOpen(toolCallId: string): boolean {
    return this.#open.has(toolCallId);
  }

  /** From now on the call's tool result is a mere receipt, and only `endCall` ends it. */
  sendToBackground(toolCallId: string): void {
    this.#background.add(toolCallId);
  }

  startCall({ id, name, input }: Omit<ToolUse, "type">, parentToolCallId?: string): DriverEvent[] {
    if (name === "TodoWrite" && !parentToolCallId) return planUpdate(input);
    if (this.#open.has(id) || UNSHOWN_TOOLS.has(name) || isToolOf(this.#options.mount, name)) return [];
    const call = toolCall(name, input, this.#options.root);
    this.#open.set(id, call);
    return [{ type: "tool_call_start", toolCallId: id, ...call, parentToolCallId }];
  }

  endCall(toolCallId: string, outcome: ToolOutcome): DriverEvent[] {
    const call = this.#open.get(toolCallId);
    this.#open.delete(toolCallId);
    return call ? [{ type: "tool_call_end", toolCallId, toolName: call.toolName, ...outcome }] : [];
  }

  #assistant(frame: AssistantFrame): DriverEvent[] {
    const { content, model } = frame.message;
    this.#apiError = frame.error;
    // The CLI's own words in the model's place: an error, a placeholder or a command's output.
    if (model === "<synthetic>") {
      if (!frame.local_command_run) return [];
      this.#commandOutput = joinTexts(content.filter((block) => block.type === "text"));
      return [{ type: "command_output", command: frame.local_command_run.command, delta: this.#commandOutput }];
    }
    this.anchor = frame.uuid;
    const calls = content.filter((block) => block.type === "tool_use");
    this.#callsOf.set(
      frame.uuid,
      calls.map(({ id }) => id),
    );
    return [...this.#dropCalls(frame), ...this.#words.whole(frame), ...calls.flatMap((call) => this.startCall(call))];
  }

  /** The calls of a superseded message get no result. */
  #dropCalls({ supersedes = [] }: AssistantFrame): DriverEvent[] {
    const dropped = supersedes
      .flatMap((uuid) => this.#callsOf.get(uuid) ?? [])
      .filter((id) => !this.#background.has(id));
    return dropped.flatMap((id) => this.endCall(id, { status: "cancelled" }));
  }

  #subagent({ message }: AssistantFrame, parentToolCallId: string): DriverEvent[] {
    return message.content.flatMap((block): DriverEvent[] => {
      if (block.type === "tool_use") return this.startCall(block, parentToolCallId);
      const [kind, delta] =
        block.type === "text" ? (["text", block.text] as const) : (["reasoning", block.thinking] as const);
      return delta ? [{ type: "subagent_delta", parentToolCallId, kind, delta }] : [];
    });
  }

  #user(frame: UserFrame): DriverEvent[] {
    if (!frame.parent_tool_use_id) this.anchor = frame.uuid ?? this.anchor;
    return frame.message.content.flatMap((block) => {
      const call = this.#open.get(block.tool_use_id);
      if (!call || this.#background.has(block.tool_use_id)) return [];
      return this.endCall(block.tool_use_id, toolOutcome(call, block, frame));
    });
  }
}

function planUpdate(input: unknown): DriverEvent[] {
  const steps = Todos.safeParse(input).data?.todos.map(({ content, status }) => ({ text: content, status }));
  return steps ? [{ type: "plan_update", steps }] : [];
}
