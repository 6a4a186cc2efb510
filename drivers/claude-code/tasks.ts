import type { ProcessScope } from "agent-drover/driver";
import { z } from "zod";
import type { ControlChannel } from "./control.ts";
import { taskOutcome } from "./translate/tool-results.ts";
import type { Turn } from "./turn.ts";
import type { SystemFrame } from "./wire.ts";

/** The CLI follows a task's end with a turn of its own, which must find the process alive and its key working. */
const WAKE_UP_MS = 5000;

const TaskOutput = z.object({ output: z.string() });

export interface Task {
  readonly id: string;
  readonly turn: Turn;
  readonly toolCallId: string;
  /** The sub-agent that started it. */
  readonly parentId?: string;
  readonly isCommand: boolean;
  /** Set once it runs in the background. */
  hold?: Disposable;
}

/** A process's running commands and sub-agents, each with the turn that started it. */
export class Tasks {
  readonly #tasks = new Map<string, Task>();
  /** Those that have just ended. The CLI has a sub-agent that was done go on, when a task of its own ends. */
  readonly #waking = new Set<Task>();
  readonly #control: ControlChannel;
  readonly #scope: ProcessScope;

  constructor(control: ControlChannel, scope: ProcessScope) {
    this.#control = control;
    this.#scope = scope;
  }

  /** A sub-agent's id is its task's. */
  byId(id: string | undefined): Task | undefined {
    return id === undefined ? undefined : this.#tasks.get(id);
  }

  /** The turn that made a call, if it still has a task running. */
  turnOf(toolCallId: string): Turn | undefined {
    const made = (task: Task): boolean => task.toolCallId === toolCallId || task.turn.translator.isOpen(toolCallId);
    return [...this.#tasks.values()].find(made)?.turn;
  }

  observe(frame: SystemFrame, activeTurn: Turn | undefined): void {
    if (frame.subtype === "task_started") this.#started(frame, activeTurn);
    if (frame.subtype === "task_updated" && frame.patch.is_backgrounded) this.#backgrounded(frame.task_id);
    if (frame.subtype === "task_notification") void this.#ended(frame);
  }

  /** An interrupt spares background commands. This ends one turn's, and leaves, say, an earlier turn's server running. */
  async stopThoseOf(turn: Turn): Promise<void> {
    const own = (): Task[] => [...this.#tasks.values()].filter((task) => task.turn === turn);
    // Claude Code 2.1.358 follows `stop_task` on a sub-agent with a turn of its own, and an interrupt with none.
    if (own().some(({ isCommand }) => !isCommand)) await this.#control.request("interrupt").catch(() => {});
    await Promise.allSettled(own().map(({ id }) => this.#control.request("stop_task", { task_id: id })));
  }

  /** The process has ended, and its tasks with it. */
  cancelAll(): void {
    for (const { turn, toolCallId } of this.#tasks.values())
      turn.emit(...turn.translator.endCall(toolCallId, { status: "cancelled" }));
    this.#tasks.clear();
  }

  #started(frame: SystemFrame<"task_started">, activeTurn: Turn | undefined): void {
    const { task_id: id, tool_use_id: toolCallId = id, parent_task_id: parentId } = frame;
    const waker = [...this.#waking].find((task) => task.parentId === id);
    const turn = waker?.turn ?? this.turnOf(toolCallId) ?? activeTurn;
    if (!turn || frame.ambient) return;
    if (!this.#tasks.has(id))
      this.#tasks.set(id, { id, turn, toolCallId, parentId, isCommand: frame.task_type === "local_bash" });
    if (frame.is_backgrounded) this.#backgrounded(id);
  }

  #backgrounded(id: string): void {
    const task = this.#tasks.get(id);
    if (!task) return;
    task.hold ??= this.#scope.hold();
    task.turn.translator.sendToBackground(task.toolCallId);
  }

  async #ended(frame: SystemFrame<"task_notification">): Promise<void> {
    const task = this.#tasks.get(frame.task_id);
    this.#tasks.delete(frame.task_id);
    if (!task?.hold) return;
    const { turn, toolCallId, hold } = task;
    this.#waking.add(task);
    setTimeout(() => {
      this.#waking.delete(task);
      hold[Symbol.dispose]();
    }, WAKE_UP_MS).unref();
    const output = task.isCommand && frame.status !== "stopped" ? await this.#outputOf(task) : undefined;
    turn.emit(...turn.translator.endCall(toolCallId, taskOutcome(frame, output)));
  }

  /** Its last 8 KiB. */
  async #outputOf({ id }: Task): Promise<string> {
    const reply = await this.#control.request("get_task_output", { task_id: id }).catch(() => undefined);
    return TaskOutput.safeParse(reply).data?.output ?? "";
  }
}
