import { setTimeout } from "node:timers/promises";
import { abortable, deferred, type JsonObject, RpcError, type TurnResult } from "agent-drover/driver";
import {
  type AcpSession,
  type PromptRun,
  type SessionHooks,
  serveRequest,
  stateOf,
  stringField,
  UNKNOWN_CHOICE,
} from "../acp/index.ts";
import { Background } from "./background.ts";
import { Backlog } from "./backlog.ts";
import { contextWindowOf } from "./catalog.ts";
import { observeGoal } from "./goal.ts";
import { forgetChangedInstructions, markFirstInstructions } from "./instructions.ts";
import { NativeTurns } from "./native-turns.ts";
import { runPrompt } from "./prompt.ts";
import { answerRequest } from "./requests.ts";
import { Steerer } from "./steerer.ts";
import { commandsOf } from "./translate/commands.ts";
import { goalOf, usageOf } from "./translate/outcome.ts";
import { AdvertisedCommands, CommandOutput, GrokUpdate, type UpdateOf } from "./wire.ts";

const METHOD_NOT_FOUND = -32601;
const MOUNT_WAIT_MS = 15_000;
const MODES = ["default", "plan"].map((id) => ({ id, name: id }));

/** Grok's part in one open session: it reads the `_x.ai` messages, and corrects some of the standard ones. */
export class GrokSession implements SessionHooks {
  readonly marksAgentTurns = true;
  readonly countsUsage = true;
  readonly acp: AcpSession;
  readonly turns: NativeTurns;
  readonly background: Background;
  readonly steerer: Steerer;
  /** The name of the command that the running turn carries out. */
  command?: string;
  /** Grok listed no tool of the mount. */
  lacksTools = false;
  readonly #backlog = new Backlog();
  readonly #mounted = deferred<unknown>();

  constructor(acp: AcpSession) {
    this.acp = acp;
    this.background = new Background(acp);
    this.turns = new NativeTurns(acp, this.background);
    this.steerer = new Steerer(acp);
  }

  async opened(signal: AbortSignal): Promise<void> {
    const { choices, thread } = this.acp;
    // Grok lists no modes, and does not say which one a restored session is in.
    const currentModeId = stateOf(thread).sessionId ? UNKNOWN_CHOICE : "default";
    choices.observe({ modes: { currentModeId, availableModes: MODES } });
    markFirstInstructions(this.acp);
    if (!thread.tools) return;
    // It connects after the session has opened, and until then tells the model not to use the tools.
    const listed = Promise.race([this.#mounted.promise, setTimeout(MOUNT_WAIT_MS, 0, { ref: false })]);
    this.lacksTools = !(await abortable(listed, signal)) && (await thread.tools.list()).length > 0;
  }

  prompt(run: PromptRun): Promise<TurnResult> {
    return runPrompt(this, run);
  }

  async compact(): Promise<TurnResult> {
    await this.acp.request("_x.ai/compact_conversation", {}, { timeoutMs: undefined });
    return { stopReason: "end_turn" };
  }

  onNotification(method: string, params: JsonObject): boolean {
    const own = params.sessionId === this.acp.id;
    if (own && !this.#backlog.holding) this.#backlog.holdUntil(this.steerer.placeSteer(method, params));
    if (this.#backlog.holding) {
      this.#backlog.add(() => this.acp.onNotification(method, params));
      return true;
    }
    if (method === "session/update") return own && this.#correct(params);
    if (own && method === "_x.ai/mcp_initialized") this.#mounted.resolve(params.mcpToolCount);
    if (own && method === "_x.ai/queue/changed") this.turns.began(stringField(params, "runningPromptId"));
    const update = this.acp.replaying ? undefined : GrokUpdate.safeParse(params.update).data;
    if (update) this.#apply(update, params.sessionId);
    return true;
  }

  onRequest(method: string, params: JsonObject, signal: AbortSignal): Promise<unknown> | undefined {
    const answer = (): Promise<unknown> | undefined =>
      answerRequest(this.acp, { method, params, signal }) ?? serveRequest(this.acp, method, params, signal);
    if (!this.#backlog.holding) return answer();
    return new Promise((resolve, reject) =>
      this.#backlog.add(() => {
        const answered = answer();
        if (answered) resolve(answered);
        else reject(new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`));
      }),
    );
  }

  /** Deals with the standard updates that Grok uses in a way of its own. */
  #correct({ update, _meta }: JsonObject): boolean {
    const { acp, command } = this;
    switch (stringField(update, "sessionUpdate")) {
      case "available_commands_update":
        acp.commands = commandsOf(AdvertisedCommands.catch({ availableCommands: [] }).parse(update));
        acp.advertised.resolve();
        return true;
      case "plan":
        // As a turn ends, Grok 1.0.41 sends the plan again, with no `_meta` and with its running steps shown as done.
        return _meta === undefined;
      case "agent_thought_chunk":
        this.turns.aboutToSpeak(Object(_meta).streamStartMs);
        return false;
      case "agent_message_chunk": {
        if (this.turns.silent) return true;
        this.turns.aboutToSpeak(Object(_meta).streamStartMs);
        const delta = command && CommandOutput.safeParse(update).data?.content.text;
        if (delta) acp.turn?.emit({ type: "command_output", command, delta });
        return Boolean(delta);
      }
      default:
        return false;
    }
  }

  #apply(update: GrokUpdate, sessionId: unknown): void {
    const { acp } = this;
    const own = sessionId === acp.id;
    switch (update.sessionUpdate) {
      case "task_backgrounded":
      case "task_completed":
      case "subagent_spawned":
      case "subagent_finished":
        this.background.observe(update, sessionId);
        break;
      case "response_completed":
        this.#countCall(update, sessionId);
        break;
      case "turn_completed":
        if (own) this.turns.ended(update);
        break;
      case "retry_state":
        if (own) this.turns.retried(update);
        break;
      case "goal_updated":
        if (own) observeGoal(acp, goalOf(update));
        break;
      case "auto_compact_started":
        if (own) acp.turn?.emit({ type: "runtime_status", code: "compacting" });
        break;
      case "auto_compact_completed":
        if (own) forgetChangedInstructions(acp);
    }
  }

  /** Counted call by call, so that a budget can stop the turn, and an interrupted or failed one keeps its figures. */
  #countCall({ usage: counts }: UpdateOf<"response_completed">, sessionId: unknown): void {
    const { turn, parentToolCallId } = this.acp.originOf(sessionId) ?? {};
    if (!parentToolCallId) turn?.endMessage();
    if (!turn || !counts) return;
    const usage = usageOf(counts);
    const context = { usedTokens: usage.inputTokens + usage.outputTokens, maxTokens: contextWindowOf(this.acp) };
    turn.spend(usage, parentToolCallId ? undefined : context);
    if (turn === this.acp.turn) this.turns.calledModel();
  }
}
