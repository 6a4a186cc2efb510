import { NO_USAGE, prepareToolCall, type RunToolOptions, type Tool, type ToolOutcome } from "agent-drover/driver";
import type { Message, ToolCall } from "../kernel/index.ts";
import { type EventSink, notify, type RunFact, type ToolFactType } from "./events.ts";
import type { PolicyRequest } from "./policy.ts";
import type { RunControls, RunInfo, Tally } from "./request.ts";
import type { CompletedRun, RunEnding, RunResult } from "./result.ts";

export interface ValidCall extends PolicyRequest {
  execute(options: RunToolOptions): Promise<ToolOutcome>;
}

/** A call that can never run, with what the model is told. */
export interface RejectedCall {
  readonly problem: string;
}

export interface RunSetup {
  readonly info: RunInfo;
  readonly controls: RunControls;
  readonly sinks: readonly EventSink[];
  /** Whether someone listens to the model's words as they come. */
  readonly streaming: boolean;
  /** From a checkpoint. */
  readonly tally?: Tally;
}

/** The state of one run, which the stages share. */
export class Run {
  readonly info: RunInfo;
  readonly controls: RunControls;
  readonly streaming: boolean;
  readonly tally: Tally;
  tools: ReadonlyMap<string, Tool> = new Map();
  messages: readonly Message[] = [];
  round = 0;
  stopReason: CompletedRun["stopReason"] = "end_turn";
  output: unknown;
  pauseRequested = false;
  /** Who ruled last, and so whose denial the next one is. */
  deniedBy: "policy_denied" | "approval_denied" = "policy_denied";
  readonly #sinks: readonly EventSink[];
  readonly #checked = new Map<ToolCall, Promise<ValidCall | RejectedCall>>();

  constructor({ info, controls, sinks, streaming, tally }: RunSetup) {
    this.info = info;
    this.controls = controls;
    this.streaming = streaming;
    this.#sinks = sinks;
    this.tally = tally
      ? structuredClone(tally)
      : { startedAt: Date.now(), usage: NO_USAGE, modelCalls: 0, toolCalls: 0, usedTools: [] };
  }

  get observed(): boolean {
    return this.#sinks.length > 0;
  }

  enterRound(round: number): void {
    if (round !== this.round) this.#checked.clear();
    this.round = round;
  }

  report(fact: RunFact): void {
    for (const sink of this.#sinks) notify(sink, { runId: this.info.runId, round: this.round, ...fact });
  }

  reportCall(type: ToolFactType | "tool_rejected", call: ToolCall): void {
    if (!this.observed) return;
    const thought = this.messages.findLast((message) => message.role === "assistant");
    const index = thought?.calls.findIndex(({ id }) => id === call.id) ?? -1;
    this.report(this.tools.has(call.name) ? { type, tool: call.name, index } : { type: "tool_rejected", index });
  }

  /** Validates a call once, however many stages ask. */
  check(call: ToolCall): Promise<ValidCall | RejectedCall> {
    const checked = this.#checked.get(call) ?? this.#validate(call);
    this.#checked.set(call, checked);
    return checked;
  }

  resultOf(ending: RunEnding): RunResult {
    const { startedAt, usage, ...counts } = this.tally;
    const abortReason = ending.status === "aborted" ? ending.error.reason : undefined;
    const summary = { ...counts, durationMs: Date.now() - startedAt, abortReason };
    return { ...ending, runId: this.info.runId, usage, summary, messages: this.messages };
  }

  async #validate({ id, name, input }: ToolCall): Promise<ValidCall | RejectedCall> {
    const tool = this.tools.get(name);
    if (!tool) return { problem: `There is no tool "${name}". There are: ${[...this.tools.keys()].join(", ")}.` };
    const prepared = await prepareToolCall(tool, input);
    if (!prepared.ok) return { problem: prepared.outcome.text };
    return { run: this.info, callId: id, tool, input: prepared.input, execute: prepared.run };
  }
}
