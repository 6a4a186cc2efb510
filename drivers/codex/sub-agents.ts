import type { NativeEnding } from "./failures.ts";
import { NativeThread } from "./native-thread.ts";
import { NativeTurn } from "./native-turn.ts";
import type { Item } from "./wire.ts";

/** The threads that a session's turns have spawned. Each turn of theirs shows as an `agent` call. */
export class SubAgents {
  readonly #rootId: string;
  readonly #agents = new Map<string, SubAgent>();

  constructor(rootId: string) {
    this.#rootId = rootId;
  }

  /** Codex 0.177 has two sets of tools for sub-agents, with an item each. The model decides which is offered. */
  observe(item: Item, parent: NativeTurn): void {
    if (item.type === "collabAgentToolCall" && /^(spawnAgent|sendInput|resumeAgent|followupTask)$/.test(item.tool)) {
      const task = {
        input: { prompt: item.prompt ?? undefined },
        callId: item.tool === "spawnAgent" ? item.id : undefined,
      };
      for (const threadId of item.receiverThreadIds) this.#assign(threadId, { parent, ...task });
    } else if (item.type === "collabAgentToolCall" && item.tool === "closeAgent" && item.status === "completed") {
      // Codex 0.177 unloads such a thread without a `thread/closed`.
      for (const threadId of item.receiverThreadIds) this.#agents.get(threadId)?.thread.lost();
    } else if (item.type === "subAgentActivity" && /^(started|interacted)$/.test(item.kind)) {
      const task = { input: { description: item.agentPath }, callId: item.kind === "started" ? item.id : undefined };
      this.#assign(item.agentThreadId, { parent, ...task });
    }
  }

  get isBusy(): boolean {
    return [...this.#agents.values()].some(({ thread }) => thread.isBusy);
  }

  async unload(): Promise<void> {
    await Promise.all(Array.from(this.#agents.values(), ({ thread }) => thread.unload()));
  }

  #assign(threadId: string, task: Task): void {
    if (threadId === this.#rootId) return;
    const known = this.#agents.get(threadId);
    if (known?.thread.loaded) known.assign(task);
    else this.#add(new SubAgent(threadId, task));
  }

  #add(agent: SubAgent): void {
    const { thread } = agent;
    this.#agents.set(thread.id, agent);
    void thread.closed.then(() => this.#agents.get(thread.id) === agent && this.#agents.delete(thread.id));
  }
}

interface Task {
  readonly parent: NativeTurn;
  readonly input: { readonly prompt?: string; readonly description?: string };
  /** Set for a spawn, which is sure to start a turn. A message may not. */
  readonly callId?: string;
}

class SubAgent {
  readonly thread: NativeThread;
  #task: Task;

  constructor(threadId: string, task: Task) {
    this.#task = task;
    this.thread = new NativeThread(task.parent.thread.server, threadId, { adopt: (id) => this.#adopt(id) });
    if (task.callId) this.#startCall(task.callId);
    this.thread.listen();
  }

  assign(task: Task): void {
    this.#task = task;
  }

  #adopt(id: string): NativeTurn {
    this.#task = standing(this.#task);
    const { parent, callId } = this.#task;
    const toolCallId = callId ?? id;
    if (!callId) this.#startCall(toolCallId);
    this.#task = { ...this.#task, callId: undefined };
    const onEnd = ({ stopReason, failure }: NativeEnding): void =>
      parent.emit({
        type: "tool_call_end",
        toolCallId,
        toolName: "agent",
        status: failure ? "failed" : stopReason === "interrupted" ? "cancelled" : "completed",
        result: { content: native.lastMessage },
        error: failure?.message,
      });
    const native = new NativeTurn({ id, thread: this.thread, turn: parent.turn, parentToolCallId: toolCallId, onEnd });
    return native;
  }

  #startCall(toolCallId: string): void {
    this.#task.parent.emit({ type: "tool_call_start", toolCallId, toolName: "agent", input: this.#task.input });
  }
}

/** A sub-agent's next turn can start before the item that gave it the work. It is then the running turn's, not the last task's. */
function standing(task: Task): Task {
  const current = task.parent.turn.session.turn?.running;
  return task.callId || task.parent.running || !current ? task : { parent: current, input: {} };
}
