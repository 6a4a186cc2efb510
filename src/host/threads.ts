import type { ThreadContext } from "../port/context.ts";
import { unsupported } from "../port/registry.ts";
import { applyPatch, type Page, type Patch } from "../resources/common.ts";
import type { NewThread, ThreadPatch, ThreadQuery, ThreadRecord, ThreadSettings } from "../resources/thread.ts";
import type { Filter } from "../store/table.ts";
import type { ThreadRow } from "../store/tables.ts";
import type { ChangeTracker } from "./changes/tracker.ts";
import { prepareErasure } from "./erasure.ts";
import { newId } from "./ids.ts";
import { checkMode } from "./modes.ts";
import { presentResource, splitLabelPatch, splitLabels } from "./resource-rows.ts";
import { loadAgentScope, loadThreadScope, type ThreadScope, unsavedThread } from "./scope.ts";
import { askDriver, closeThread, type SessionServices } from "./sessions.ts";
import type { Standby } from "./standby.ts";
import type { Wakeups } from "./wakeups.ts";

export interface ThreadServices extends SessionServices {
  readonly wakeups: Wakeups;
  readonly standby: Standby;
  readonly tracker: ChangeTracker;
}

export class Threads {
  readonly #services: ThreadServices;

  constructor(services: ThreadServices) {
    this.#services = services;
  }

  async create({ agentId, ...input }: NewThread, signal: AbortSignal): Promise<ThreadRecord> {
    const { store, standby } = this.#services;
    const scope = await loadAgentScope(store, agentId);
    const [labels, settings] = splitLabels(input, scope.agent);
    const id = (await standby.claim(agentId)) ?? newId("thr");
    const blank = { ...scope, thread: unsavedThread(id, agentId) };
    try {
      await this.#checkSettings(blank, settings, signal);
      return presentThread(await store.threads.insert({ ...blank.thread, ...labels, settings }));
    } catch (error) {
      await closeThread(this.#services, blank);
      throw error;
    }
  }

  async get(id: string): Promise<ThreadRecord> {
    return presentThread(await this.#services.store.threads.get(id));
  }

  list(query: ThreadQuery): Promise<Page<ThreadRecord>> {
    return this.#services.store.threads.page(query, presentThread);
  }

  /** In force from the next turn. */
  async update(patch: ThreadPatch, signal: AbortSignal): Promise<ThreadRecord> {
    const { store } = this.#services;
    const [labels, changes] = splitLabelPatch(patch);
    await this.#checkSettings(await loadThreadScope(store, patch.id), changes, signal);
    await store.transaction(async ({ threads }) => {
      const { settings } = await threads.lock(patch.id);
      await threads.update(patch.id, { ...labels, settings: applyPatch(settings, changes) });
    });
    return this.get(patch.id);
  }

  /** Interrupts its turn, and deletes its turns, decisions and events, and the runtime's own record of it. */
  async delete(id: string): Promise<void> {
    const { store, runner } = this.#services;
    const scope = await loadThreadScope(store, id);
    for (const turnId of await store.turns.column("id", { threadId: id, status: "queued" })) {
      const turn = await store.turns.first({ id: turnId, status: "queued" });
      if (turn) await runner.abandon(turn);
    }
    await runner.stop(({ thread }) => thread.id === id);
    await this.#remove(scope, {});
  }

  async deleteUnused(id: string, since: string): Promise<void> {
    await this.#remove(await loadThreadScope(this.#services.store, id), unusedSince(since));
  }

  async #remove(scope: ThreadScope, condition: Filter<ThreadRow>): Promise<void> {
    const { store, runner, wakeups, tracker } = this.#services;
    const { id } = scope.thread;
    const erase = await prepareErasure(this.#services, scope);
    await store.threads.delete({ ...condition, id });
    if (await store.threads.count({ id })) return;
    wakeups.invalidate(id);
    // For a prompt that came in between.
    await runner.stop(({ thread }) => thread.id === id);
    await closeThread(this.#services, scope);
    await erase();
    tracker.pruner.afterDeletion(scope.workspace.id);
  }

  async #checkSettings(
    scope: ThreadScope,
    { permissionMode, planMode }: Patch<ThreadSettings>,
    signal: AbortSignal,
  ): Promise<void> {
    const { registry } = this.#services;
    const { runtime } = scope.agent;
    const ask = <Answer>(question: (thread: ThreadContext) => Promise<Answer>): Promise<Answer> =>
      askDriver(this.#services, scope, question);
    if (permissionMode) {
      const { menu } = registry.require(runtime, "modes");
      checkMode(runtime, typeof menu === "object" ? menu : await ask((thread) => menu(thread, signal)), permissionMode);
    }
    if (planMode) {
      const provider = registry.require(runtime, "planMode");
      if (!(await ask((thread) => provider.offered(thread, signal)))) throw unsupported(runtime, "planMode");
    }
  }
}

export function unusedSince(time: string): Filter<ThreadRow> {
  return { activeTurnId: null, updatedAt: { below: time } };
}

export function presentThread(row: ThreadRow): ThreadRecord {
  const { agentId, settings, activeTurnId, lastEventId, forkedFrom } = row;
  return { ...presentResource(row), agentId, ...settings, activeTurnId, lastEventId, forkedFrom };
}
