import { posix } from "node:path";
import { hasCode, type PromptInput, type PromptResult, type Tool, type Usage } from "agent-drover/driver";
import { type AgentOptions, LoopAgent, type ResumeRequest, type RunRequest, type RunResult } from "./agent/index.ts";
import { endOfPast, isNearlyFull, summarize, wouldShrink } from "./compaction.ts";
import { ANCHOR, type History } from "./history.ts";
import type { KernelEvent, Message } from "./kernel/index.ts";
import { modePolicy } from "./modes.ts";
import type { LoopSettings } from "./settings.ts";
import { SteerInbox } from "./steering.ts";
import { suspend } from "./suspension.ts";
import type { HostTool } from "./tools/host.ts";
import { type DescribeCall, failureOf, Translator } from "./translate.ts";

/** What is fetched afresh for each stretch of a turn. */
export interface Equipment {
  readonly history: History;
  readonly model: AgentOptions;
  readonly instructions: string;
  readonly ownTools: readonly Tool[];
  readonly hostTools: readonly HostTool[];
}

/** One stretch of a turn: from its prompt or a decision, to its end or the next decision. */
export class Session {
  readonly #input: PromptInput<LoopSettings>;
  readonly #equipment: Equipment;
  readonly #translator: Translator;
  readonly #inbox: SteerInbox;
  readonly #agent: LoopAgent;
  /** The executor returns at once on an abort, while a command is still being killed. */
  readonly #runningTools = new Set<Promise<unknown>>();
  /** Until the model has answered there is nothing to lose, and a prompt that it refuses must not stay in the thread. */
  #hasProgress = false;
  /** Since the model last answered. An overflow that a compaction did not cure ends the turn. */
  #compaction: "none" | "due" | "tried" = "none";

  constructor(input: PromptInput<LoopSettings>, equipment: Equipment, usage: Usage) {
    const { model, instructions, ownTools, hostTools } = equipment;
    const { id, settings } = input.thread.agent;
    this.#input = input;
    this.#equipment = equipment;
    this.#translator = new Translator({ usage, maxTokens: settings.contextTokens, describe: this.#describe });
    this.#agent = new LoopAgent({
      ...model,
      id,
      instructions,
      tools: [...ownTools, ...hostTools],
      policy: modePolicy(input.thread, hostTools),
      middleware: [(_call, next) => this.#track(input.beforeTool().then(() => next()))],
      limits: { maxRounds: settings.maxRounds, thinkRetries: 3, atomicRounds: false },
    });
    this.#inbox = new SteerInbox(input.steering);
  }

  async run(request: RunRequest | ResumeRequest): Promise<PromptResult> {
    let result = await this.#runAgent(request);
    while (this.#goesOn(result)) result = await this.#runAgent({ input: "", history: result.messages });
    if (result.status === "suspended") this.#equipment.history.heldSteers.push(...this.#inbox.take());
    await this.#inbox.close();
    await Promise.allSettled(this.#runningTools);
    return this.#conclude(result);
  }

  /** A steer that came during the last answer gets an answer too, and a conversation that overflowed is compacted. */
  #goesOn(result: RunResult): boolean {
    if (this.#input.signal.aborted) return false;
    if (result.status !== "aborted") return result.status === "completed" && this.#inbox.hasSteer;
    const overflowed = hasCode(result.error.cause, "context_overflow");
    if (!overflowed || this.#compaction !== "none" || !wouldShrink(result.messages)) return false;
    this.#compaction = "due";
    return true;
  }

  #runAgent(request: RunRequest | ResumeRequest): Promise<RunResult> {
    const { signal, emit } = this.#input;
    const stream = this.#agent.stream({
      ...request,
      signal,
      observe: (event) => this.#observe(event),
      beforeRound: (messages) => this.#beforeRound(messages),
      progress: ({ id, name }, progress) =>
        emit({ type: "tool_call_progress", toolCallId: id, toolName: name, progress }),
    });
    stream.discardEvents();
    return stream.result;
  }

  async #conclude(result: RunResult): Promise<PromptResult> {
    const { history } = this.#equipment;
    const { text, usage } = this.#translator;
    const interrupted = result.status === "aborted" && result.error.reason === "cancelled";
    const cutOff: Message[] = interrupted && text ? [{ role: "assistant", text, calls: [] }] : [];
    // A run that was stopped before it began has no messages.
    if ((this.#hasProgress || interrupted) && result.messages.length > 0)
      await history.save([...result.messages, ...cutOff]);

    if (result.status === "completed") return { stopReason: result.stopReason, anchor: ANCHOR };
    if (result.status === "suspended")
      return suspend({ checkpoint: result.checkpoint, usage }, history, this.#describe);
    if (interrupted) return { stopReason: "interrupted", anchor: ANCHOR };
    if (result.error.reason === "max_rounds") return { stopReason: "max_rounds", anchor: ANCHOR };
    throw failureOf(result.error);
  }

  #observe(event: KernelEvent): void {
    if (event.type === "usage") {
      this.#equipment.history.usedTokens = event.usage.inputTokens + event.usage.outputTokens;
      this.#compaction = "none";
    }
    if (event.type === "usage" || event.type === "tool_result") this.#hasProgress = true;
    for (const translated of this.#translator.translate(event)) this.#input.emit(translated);
  }

  async #beforeRound(messages: Message[]): Promise<void> {
    const { history } = this.#equipment;
    if (this.#compaction === "due" || isNearlyFull(history, this.#input.thread.agent.settings))
      await this.#compact(messages);
    // What the tools did must be remembered even if the service dies in the next model call.
    if (messages.at(-1)?.role === "tool") await history.save(messages);
    for (const text of [...history.heldSteers.splice(0), ...this.#inbox.take()]) messages.push({ role: "user", text });
  }

  async #compact(messages: Message[]): Promise<void> {
    const { history, model } = this.#equipment;
    this.#compaction = "tried";
    const end = endOfPast(messages);
    const { summary, usage } = await summarize(messages.slice(0, end), model, this.#input);
    messages.splice(0, end, summary);
    history.restart();
    await history.save([summary]);
    this.#input.emit({ type: "usage_update", usage: this.#translator.spend(usage) });
    this.#input.emit({ type: "runtime_notice", code: "context_compacted", message: "The conversation was compacted." });
  }

  #track(running: Promise<unknown>): Promise<unknown> {
    this.#runningTools.add(running);
    return running.finally(() => this.#runningTools.delete(running));
  }

  readonly #describe: DescribeCall = ({ id, name, input }) => {
    const hosted = this.#equipment.hostTools.find((tool) => tool.name === name);
    const { path } = Object(input);
    const absolute =
      !hosted && typeof path === "string" && posix.resolve(this.#input.thread.agent.workspace.root, path);
    return {
      toolCallId: id,
      toolName: hosted?.eventName ?? name,
      input: absolute ? { ...Object(input), path: absolute } : input,
    };
  };
}
