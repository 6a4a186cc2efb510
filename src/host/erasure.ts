import type { SessionEraser } from "../port/capabilities.ts";
import { messageOf } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import type { Queries } from "../store/store.ts";
import type { ThreadScope } from "./scope.ts";
import { askDriver, type SessionServices } from "./sessions.ts";

const ERASE_MS = 60_000;

/**
 * Notes a thread's native sessions while its rows exist. Call the result once they are deleted: it has the runtime
 * remove its own record of them, and never rejects.
 *
 * A fork's copied turns name its source's sessions, which it may still read. Those go with the last thread that names them.
 */
export async function prepareErasure(services: SessionServices, scope: ThreadScope): Promise<() => Promise<void>> {
  const { store, registry, log } = services;
  const threadId = scope.thread.id;
  const eraser = registry.all().find(({ runtime }) => runtime === scope.agent.runtime)?.erasure;
  if (!eraser || scope.workspace.removedAt) return async () => {};
  const states = await statesOf(store, threadId);
  const first = await store.turns.first(
    { threadId, endEventId: { below: Number.MAX_SAFE_INTEGER } },
    { by: "endEventId" },
  );

  async function erase({ sessionsOf, erase }: SessionEraser<unknown>): Promise<void> {
    const sessions = new Set(states.flatMap(sessionsOf));
    for (const relative of first ? await threadsWithTurn(store, first.copyOf ?? first.id) : []) {
      for (const id of (await statesOf(store, relative)).flatMap(sessionsOf)) sessions.delete(id);
    }
    if (sessions.size === 0) return;
    await askDriver(services, scope, ({ agent }) => erase(agent, [...sessions], AbortSignal.timeout(ERASE_MS)));
  }
  return () =>
    erase(eraser).catch((error: unknown) =>
      log.warn({ threadId, error: messageOf(error) }, "A deleted thread's session files were not removed"),
    );
}

/** Newest first. */
async function statesOf({ threads, turns }: Queries, threadId: string): Promise<JsonObject[]> {
  const points = await turns.column("forkPoint", { threadId }, { by: "endEventId", order: "desc" });
  return [
    ...(await threads.column("state", { id: threadId })),
    ...points.flatMap((point) => (point ? [point.state] : [])),
  ];
}

/** Every fork has a copy of its source's first turn. */
async function threadsWithTurn({ turns }: Queries, id: string): Promise<string[]> {
  return [...(await turns.column("threadId", { id })), ...(await turns.column("threadId", { copyOf: id }))];
}
