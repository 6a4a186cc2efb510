import type { Driver } from "../port/driver.ts";
import { DroverError, Failure } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import { unsupported } from "../port/registry.ts";
import type { Controls, NewFork, ThreadRecord } from "../resources/thread.ts";
import type { Queries } from "../store/store.ts";
import type { TurnRow } from "../store/tables.ts";
import { newId } from "./ids.ts";
import { splitLabels } from "./resource-rows.ts";
import { loadThreadScope, type ThreadScope, unsavedThread } from "./scope.ts";
import { askDriver, closeThread, type SessionServices } from "./sessions.ts";
import { presentThread } from "./threads.ts";

export function forkReach({ fork, caps }: Driver): Controls["capabilities"]["fork"] {
  if (!fork) return caps.forkNeedsRuntime ? "none" : "any_turn";
  return caps.forkLatestOnly ? "latest_turn" : "any_turn";
}

/** A new thread with the source's settings and its turns up to one of them. Grants and goals do not carry over. */
export async function forkThread(
  services: SessionServices,
  { id, turnId, ...input }: NewFork,
  signal: AbortSignal,
): Promise<ThreadRecord> {
  const { store, registry } = services;
  const source = await loadThreadScope(store, id);
  const driver = registry.driver(source.agent.runtime);
  if (forkReach(driver) === "none") throw unsupported(driver.runtime, "fork");

  const ran = await turnsThatRan(store, id);
  const kept = turnId === undefined ? ran : ran.slice(0, ran.indexOf(turnId) + 1);
  if (turnId !== undefined && kept.length === 0) {
    throw new DroverError("invalid_request", `The thread has no turn "${turnId}" that has run and ended.`);
  }
  const isHead = kept.length === ran.length && !source.thread.activeTurnId;
  if (!isHead && forkReach(driver) === "latest_turn") {
    throw new Failure(
      "fork_latest_only",
      `The ${driver.runtime} runtime forks only from the latest turn of an idle thread.`,
    );
  }

  const lastId = kept.at(-1);
  const last = lastId === undefined ? undefined : await store.turns.get(lastId);
  const [labels] = splitLabels(input, source.thread);
  const thread = {
    ...unsavedThread(newId("thr"), source.agent.id),
    ...labels,
    settings: source.thread.settings,
    lastEventId: last?.endEventId ?? 0,
    forkedFrom: { threadId: id, turnId: lastId },
  };
  const target = { ...source, thread };
  try {
    const state = await forkSession(services, { source, target, point: last?.forkPoint, isHead, signal });
    return await store.transaction(async (tx) => {
      const row = await tx.threads.insert({ ...thread, state });
      for (const keptId of kept) await copyTurn(tx, await tx.turns.get(keptId), row);
      return presentThread(row);
    });
  } catch (error) {
    await closeThread(services, target);
    throw error;
  }
}

/** Their ids, in the conversation's order. A turn that was cancelled while it was queued never ran. */
async function turnsThatRan({ turns }: Queries, threadId: string): Promise<string[]> {
  const ended = { threadId, endEventId: { below: Number.MAX_SAFE_INTEGER } };
  const ids = await turns.column("id", ended, { by: "endEventId" });
  const neverRan = new Set(await turns.column("id", { ...ended, forkPoint: null }));
  return ids.filter((id) => !neverRan.has(id));
}

interface SessionFork {
  readonly source: ThreadScope;
  readonly target: ThreadScope;
  readonly point: TurnRow["forkPoint"];
  readonly isHead: boolean;
  readonly signal: AbortSignal;
}

/** An empty state stands for a new session, which the fork's first turn gives the copied transcript. */
async function forkSession(
  services: SessionServices,
  { source, target, point, isHead, signal }: SessionFork,
): Promise<JsonObject> {
  const driver = services.registry.driver(source.agent.runtime);
  const { fork: forker } = driver;
  // Without an anchor the runtime can only copy everything, which is too much unless nothing has followed.
  if (!forker || !point || Object.keys(point.state).length === 0 || !(point.anchor || isHead)) return {};
  const atPoint = { ...source, thread: { ...source.thread, state: point.state } };
  try {
    return await askDriver(services, atPoint, (from) =>
      askDriver(services, target, (to) => forker.fork({ source: from, target: to, anchor: point.anchor, signal })),
    );
  } catch (error) {
    const isOffered = !(error instanceof DroverError && error.code === "unsupported");
    if (isOffered || driver.caps.forkNeedsRuntime) throw error;
    return {};
  }
}

async function copyTurn(tx: Queries, { seq: _, ...turn }: TurnRow, fork: ThreadScope["thread"]): Promise<void> {
  const place = { threadId: fork.id, turnId: newId("trn") };
  await tx.turns.insert({
    ...turn,
    id: place.turnId,
    threadId: fork.id,
    owner: fork.owner,
    copyOf: turn.copyOf ?? turn.id,
  });
  await tx.events.copy(turn, place, fork.lastEventId);
}
