import { setTimeout } from "node:timers/promises";
import { type AcpSession, type AcpTurn, stringField } from "../acp/index.ts";
import { BACKGROUND, ENDING, type Ending } from "./translate/tools.ts";
import type { UpdateOf } from "./wire.ts";

/** When work ends Grok wakes the model, and the broker must still be open for that turn. */
const WAKE_MS = 1000;
const STOP_TIMEOUT_MS = 2000;

type Update = UpdateOf<"task_backgrounded" | "task_completed" | "subagent_spawned" | "subagent_finished">;

interface Work {
  readonly kind: "command" | "subagent";
  readonly toolCallId: string;
  readonly turn?: AcpTurn;
  readonly hold: Disposable;
}

/** The commands and sub-agents that can outlast a turn. Each keeps its call open, and its process alive, until it ends. */
export class Background {
  /** Work that Grok starts between turns is filed under this one. */
  lastTurn?: AcpTurn;
  readonly #session: AcpSession;
  readonly #work = new Map<string, Work>();

  constructor(session: AcpSession) {
    this.#session = session;
    void session.closed.promise.then(() => {
      for (const id of this.#work.keys()) this.#end(id, { status: "failed", error: "Grok's session was closed." });
    });
  }

  observe(update: Update, sessionId: unknown): void {
    switch (update.sessionUpdate) {
      case "task_backgrounded":
        this.#begin(update.task_id, "command", update.tool_call_id);
        break;
      case "task_completed": {
        const { task_id: id, output: stdout = "", exit_code: exitCode, signal } = update.task_snapshot;
        const error = signal && `The command was ended: ${signal}.`;
        this.#end(id, { status: exitCode === 0 ? "completed" : "failed", result: { stdout, exitCode }, error });
        break;
      }
      case "subagent_spawned": {
        const toolCallId = this.#parentCall(update, sessionId);
        this.#session.adopt(update.child_session_id, toolCallId);
        this.#begin(update.child_session_id, "subagent", toolCallId);
        break;
      }
      case "subagent_finished": {
        const { child_session_id: id, status, output: content, error } = update;
        this.#end(id, { status: status === "completed" ? status : "failed", result: { content }, error });
      }
    }
  }

  /** Ends what one turn started, and spares the rest. A cancel ends only the command in the foreground. */
  async stop(turn: AcpTurn): Promise<void> {
    const stops = [...this.#work]
      .filter(([, work]) => work.turn === turn)
      .map(([id, { kind }]) =>
        // With any other `source`, Grok 1.0.41 starts a turn to tell the model.
        kind === "command"
          ? this.#session.request("_x.ai/task/kill", { taskId: id, source: "teardown" }, { timeoutMs: STOP_TIMEOUT_MS })
          : this.#session.request("_x.ai/subagent/cancel", { subagentId: id }, { timeoutMs: STOP_TIMEOUT_MS }),
      );
    await Promise.allSettled(stops);
  }

  #begin(id: string, kind: Work["kind"], toolCallId: string): void {
    const { calls, connection, turn } = this.#session;
    if (this.#work.has(id)) return;
    this.#work.set(id, { kind, toolCallId, turn: calls.get(toolCallId)?.turn ?? turn, hold: connection.scope.hold() });
    calls.update({ toolCallId, _meta: { [BACKGROUND]: true } });
  }

  #end(id: string, ending: Ending): void {
    const work = this.#work.get(id);
    if (!work) return;
    this.#work.delete(id);
    this.#session.calls.update({ toolCallId: work.toolCallId, _meta: { [ENDING]: ending } });
    void setTimeout(WAKE_MS, undefined, { ref: false }).then(() => work.hold[Symbol.dispose]());
  }

  /** Grok names the call by its description alone. A goal's or a workflow's sub-agent has none, so it is given one. */
  #parentCall({ child_session_id: id, description }: UpdateOf<"subagent_spawned">, sessionId: unknown): string {
    const { calls } = this.#session;
    const call = calls.all().find(({ view, native }) => {
      const unclaimed = view.toolName === "agent" && !native._meta?.[BACKGROUND];
      return unclaimed && stringField(view.input, "description") === description;
    });
    if (call) return call.id;
    const origin = this.#session.originOf(sessionId) ?? (this.lastTurn && { turn: this.lastTurn });
    const _meta = { "x.ai/tool": { name: "spawn_subagent" } };
    if (origin) calls.add({ toolCallId: id, status: "in_progress", rawInput: { description }, _meta }, origin);
    return id;
  }
}
