import { isDeepStrictEqual } from "node:util";
import { digestOf, Failure, type JsonObject, messageOf } from "agent-drover/driver";
import type { AppServer } from "./app-server.ts";
import { converse } from "./conversation.ts";
import { inputRefused } from "./failures.ts";
import { historyMessage } from "./input.ts";
import type { Permissions } from "./modes.ts";
import { NativeThread } from "./native-thread.ts";
import { NativeTurn } from "./native-turn.ts";
import type { CodexThread } from "./settings.ts";
import { goalOf, isSameGoal, type State } from "./state.ts";
import { SubAgents } from "./sub-agents.ts";
import { Turn, type TurnSource } from "./turn.ts";
import { GoalSet, type NativeGoal, type UserInput } from "./wire.ts";

export interface SessionOptions {
  readonly server: AppServer;
  readonly context: CodexThread;
  readonly threadId: string;
  readonly state: State;
  /** What the thread was opened with, and cannot change while it is open. */
  readonly fingerprint: string;
  /** Codex could not reach the host's tools. */
  readonly toolsMissing: boolean;
}

/** One of Drover's threads, open on a process. */
export class Session {
  readonly thread: NativeThread;
  readonly subAgents: SubAgents;
  readonly fingerprint: string;
  readonly toolsMissing: boolean;
  /** As of the latest turn. */
  context: CodexThread;
  planMode = false;
  /** Its `threadId` is set by the first turn: before that, Codex has nothing to resume. */
  state: State;
  turn: Turn | undefined;
  #applied: JsonObject | undefined;
  #saving: Promise<void> = Promise.resolve();

  constructor({ server, context, threadId, state, fingerprint, toolsMissing }: SessionOptions) {
    this.context = context;
    this.state = state;
    this.fingerprint = fingerprint;
    this.toolsMissing = toolsMissing;
    this.subAgents = new SubAgents(threadId);
    this.thread = new NativeThread(server, threadId, {
      adopt: (id) => new NativeTurn({ id, thread: this.thread, turn: this.turn ?? this.#beginAgentTurn() }),
      goalChanged: (goal) => this.#goalChanged(goal),
      historySaved: (isSaved) => this.#historySaved(isSaved),
      lost: (failure) => this.turn?.fail(failure ?? new Failure("runtime_error", "Codex closed the thread.")),
    });
    this.thread.listen();
  }

  get permissions(): Permissions {
    const { permissionMode, agent } = this.context;
    return { permissionMode, planMode: this.planMode, root: agent.workspace.root };
  }

  get pursuesGoal(): boolean {
    return this.state.goal?.status === "active";
  }

  get isBusy(): boolean {
    return this.turn !== undefined || this.thread.isBusy || this.subAgents.isBusy;
  }

  request(method: string, params?: JsonObject): Promise<unknown> {
    return this.thread.server.request(method, { threadId: this.thread.id, ...params });
  }

  /** Takes the thread for a turn, with the choices that hold for it. */
  beginTurn(source: TurnSource, context: CodexThread): Turn {
    this.context = context;
    this.planMode = context.planMode;
    this.turn = new Turn(this, source);
    return this.turn;
  }

  async startNativeTurn(input: readonly UserInput[], outputSchema?: JsonObject): Promise<void> {
    await this.#requestWithSettings("turn/start", { input, outputSchema }).catch(inputRefused);
    if (!this.state.threadId) await this.save({ threadId: this.thread.id });
  }

  /** For a native turn that no `turn/start` begins. */
  async applySettings(): Promise<void> {
    await this.#requestWithSettings("thread/settings/update");
  }

  /** Codex 0.177 takes new instructions on resume, but shows them to the model only after the next compaction. */
  async announceInstructions(): Promise<void> {
    const { instructions } = this.context.agent;
    const digest = digestOf(instructions ?? "");
    if (digest === this.state.instructions) return;
    const text = instructions
      ? `Your standing instructions have changed. These replace the earlier ones:\n\n${instructions}`
      : "Your earlier standing instructions no longer apply.";
    await this.request("thread/inject_items", { items: [historyMessage("developer", text)] });
    await this.save({ instructions: digest });
  }

  /** An active goal starts turns by itself, so none stays active once its turn is over. */
  async pauseGoal(): Promise<void> {
    if (this.pursuesGoal) await this.setGoal({ status: "paused" });
  }

  async setGoal(change: { objective?: string; status: "active" | "paused"; origin?: "user" }): Promise<void> {
    const { server, id: threadId } = this.thread;
    const { goal } = await server.request("thread/goal/set", { threadId, ...change }, { result: GoalSet });
    this.#goalChanged(goal);
  }

  async clearGoal(): Promise<void> {
    await this.request("thread/goal/clear");
    this.#goalChanged(undefined);
  }

  /** Saves run in order. With no change, it waits for those under way. */
  save(change?: State): Promise<void> {
    if (!change) return this.#saving;
    const state = { ...this.state, ...change };
    this.state = state;
    const saved = this.#saving.then(() => this.context.saveState(state));
    this.#saving = saved.catch((error: unknown) => {
      this.context.agent.log.warn({ error: messageOf(error) }, "Could not save a Codex thread's state");
    });
    return saved;
  }

  async close(): Promise<void> {
    await Promise.all([this.subAgents.unload(), this.thread.unload()]);
  }

  /** Codex 0.177 keeps settings for later turns, and writes them to its history before each turn that names any. */
  async #requestWithSettings(method: string, params?: JsonObject): Promise<void> {
    const settings = await this.#turnSettings();
    const isApplied = isDeepStrictEqual(settings, this.#applied);
    this.#applied = undefined;
    await this.request(method, { ...(!isApplied && settings), ...params });
    this.#applied = settings;
  }

  /** Only a mode's settings can reset the effort. */
  async #turnSettings(): Promise<JsonObject> {
    const { agent, effort = null } = this.context;
    const model = this.context.model ?? (await this.thread.server.defaultModel());
    return {
      summary: agent.settings.reasoningSummary ?? "none",
      serviceTier: agent.settings.serviceTier ?? null,
      approvalPolicy: "untrusted",
      approvalsReviewer: "user",
      sandboxPolicy: { type: "externalSandbox", networkAccess: agent.workspace.networkOpen ? "enabled" : "restricted" },
      collaborationMode: {
        mode: this.planMode ? "plan" : "default",
        settings: { model, reasoning_effort: effort, developer_instructions: null },
      },
    };
  }

  #goalChanged(native: NativeGoal | undefined): void {
    const goal = native && goalOf(native);
    // Codex 0.177 repeats the goal, or the lack of one, on every resume.
    if (isSameGoal(goal, this.state.goal)) return;
    this.turn?.outlet.emit({ type: "goal_update", goal: goal ?? null });
    void this.save({ threadId: this.thread.id, goal });
  }

  #historySaved(isSaved: boolean): void {
    const unsaved = isSaved ? undefined : true;
    if (unsaved !== this.state.unsaved) void this.save({ unsaved });
  }

  #beginAgentTurn(): Turn {
    const source = this.context.beginTurn();
    const hold = this.thread.server.scope.hold();
    this.turn = new Turn(this, source);
    converse(this.turn)
      .then(
        (result) => source.end(result),
        (error) => source.fail(error),
      )
      .finally(() => hold[Symbol.dispose]());
    return this.turn;
  }
}
