import { messageOf } from "../port/errors.ts";
import type { Workspace } from "../port/workspace.ts";
import { newId } from "./ids.ts";
import { loadAgentScope, type ThreadScope, unsavedThread } from "./scope.ts";
import { askDriver, closeThread, type SessionServices } from "./sessions.ts";

/** Each may cost a process, so only the agents that were used last keep one. */
const MAX_STANDBYS = 8;
/** Well before an idle process is closed. Any more often, and standbys would crowd out the threads that are in use. */
const RENEW_AFTER_MS = 60_000;

interface Spare {
  readonly stop: AbortController;
  readonly renewAt: number;
  /** Nothing, if it could not be opened. */
  readonly opened: Promise<{ readonly scope: ThreadScope; readonly projectStamp: string } | undefined>;
}

/**
 * Keeps a session open for the next thread of each agent in use. The thread's id is chosen ahead, so to a driver it is
 * just a thread that has had no prompt yet, and nothing can carry over from another.
 */
export class Standby {
  readonly #services: SessionServices;
  /** By agent, the least recently used first. */
  readonly #spares = new Map<string, Spare>();

  constructor(services: SessionServices) {
    this.#services = services;
  }

  /** Call it between turns: opening a session takes time from one that is running. */
  prepare({ agent }: ThreadScope): void {
    if (!this.#services.registry.find(agent.runtime, "standby")) return;
    const earlier = this.#spares.get(agent.id);
    const spare = earlier && Date.now() < earlier.renewAt ? earlier : this.#open(agent.id, earlier);
    this.#spares.delete(agent.id);
    this.#spares.set(agent.id, spare);
    const [oldest] = this.#spares.keys();
    if (oldest && this.#spares.size > MAX_STANDBYS) void this.drop(oldest);
  }

  /** The id for a new thread whose session is open, or opening, if there is one and the project's rules still stand. */
  async claim(agentId: string): Promise<string | undefined> {
    const spare = this.#spares.get(agentId);
    this.#spares.delete(agentId);
    const opened = await spare?.opened;
    if (!opened) return undefined;
    const workspace = this.#services.containers.peek(opened.scope.workspace.id);
    const stamp = workspace && (await stampProject(workspace).catch(() => undefined));
    if (stamp === opened.projectStamp) return opened.scope.thread.id;
    void closeThread(this.#services, opened.scope);
    return undefined;
  }

  async drop(agentId: string): Promise<void> {
    const spare = this.#spares.get(agentId);
    this.#spares.delete(agentId);
    spare?.stop.abort();
    const opened = await spare?.opened;
    if (opened) await closeThread(this.#services, opened.scope);
  }

  /** Leaves the sessions to end with their processes. */
  async close(): Promise<void> {
    const spares = [...this.#spares.values()];
    this.#spares.clear();
    for (const { stop } of spares) stop.abort();
    await Promise.all(spares.map(({ opened }) => opened));
  }

  /** An earlier spare is opened again, which counts as a use, or brings it back if it was closed for lying idle. */
  #open(agentId: string, earlier: Spare | undefined): Spare {
    const stop = earlier?.stop ?? new AbortController();
    const failed = (error: unknown): undefined =>
      void this.#services.log.debug({ agentId, error: messageOf(error) }, "A standby session did not open");
    const opened: Spare["opened"] = (async () => {
      const { store, registry, containers } = this.#services;
      const known = await earlier?.opened;
      const thread = known?.scope.thread ?? unsavedThread(newId("thr"), agentId);
      const scope = { ...(await loadAgentScope(store, agentId)), thread };
      const workspace = containers.peek(scope.workspace.id);
      if (!workspace) return undefined;
      const projectStamp = known?.projectStamp ?? (await stampProject(workspace));
      const standby = registry.require(scope.agent.runtime, "standby");
      stop.signal.throwIfAborted();
      askDriver(this.#services, scope, (context) => standby.open(context, stop.signal)).catch(failed);
      return { scope, projectStamp };
    })().catch(failed);
    return { stop, opened, renewAt: Date.now() + RENEW_AFTER_MS };
  }
}

/** A session reads AGENTS.md and its like as it opens, so one that is older than they are must not be used. */
async function stampProject({ files, root }: Workspace): Promise<string> {
  const entries = await files.list(root);
  return JSON.stringify(entries.filter(({ name }) => name !== ".git" && /^\.|^[A-Z]+(\.\w+)?\.md$/.test(name)));
}
