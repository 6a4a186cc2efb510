import type { ThreadContext } from "../port/context.ts";
import type { Driver } from "../port/driver.ts";
import { messageOf, upstream } from "../port/errors.ts";
import type { TurnRequest } from "../resources/turn.ts";
import type { Store } from "../store/store.ts";
import type { Mount } from "../tools/gateway.ts";
import { type ContextServices, type OpenAgent, openAgent, resolveChoices } from "./contexts.ts";
import type { Mounts } from "./mounts.ts";
import type { Runner } from "./runner.ts";
import type { ThreadScope } from "./scope.ts";

export interface SessionServices extends ContextServices {
  readonly store: Store;
  readonly mounts: Mounts;
  readonly runner: Runner;
}

/** A thread with its driver, ready to be called. Its workspace stays up until this is disposed. */
export interface OpenThread extends Disposable {
  readonly driver: Driver;
  readonly thread: ThreadContext & { readonly agent: OpenAgent; readonly tools?: Mount };
  /** Lets the driver see no state, so that it starts a new session. The stored one stays until the new one is saved. */
  forgetState(): void;
}

export async function openThread(
  services: SessionServices,
  scope: ThreadScope,
  request?: TurnRequest,
): Promise<OpenThread> {
  const { store, registry, mounts, runner } = services;
  const driver = registry.driver(scope.agent.runtime);
  const agent = await openAgent(services, scope);
  const { id } = scope.thread;
  const thread = {
    ...resolveChoices(driver, scope, request),
    id,
    agent,
    state: scope.thread.state,
    tools: mounts.of(scope, agent.workspace),
    async saveState(state): Promise<void> {
      await store.threads.update(id, { state });
      thread.state = state;
    },
    late: (turnId) => runner.late({ threadId: id, turnId }),
    beginTurn: () => runner.beginAgentTurn(scope),
  } satisfies ThreadContext;
  const hold = agent.workspace.hold();
  return {
    driver,
    thread,
    forgetState: () => {
      thread.state = {};
    },
    [Symbol.dispose]: () => hold[Symbol.dispose](),
  };
}

/** Calls one of the driver's controls, outside any turn. */
export async function askDriver<Answer>(
  services: SessionServices,
  scope: ThreadScope,
  question: (thread: ThreadContext) => Promise<Answer>,
): Promise<Answer> {
  using open = await openThread(services, scope);
  return await question(open.thread).catch((error: unknown) => Promise.reject(upstream(error)));
}

/** Frees all that a thread holds outside the store. It starts nothing. */
export async function closeThread(services: SessionServices, scope: ThreadScope): Promise<void> {
  const { registry, containers, supervisor, mounts, log } = services;
  const workspace = containers.peek(scope.workspace.id);
  if (!workspace) return;
  try {
    const standby = registry.find(scope.agent.runtime, "standby");
    if (standby) await askDriver(services, scope, (thread) => standby.release(thread));
  } catch (error) {
    log.debug({ threadId: scope.thread.id, error: messageOf(error) }, "A session could not be released");
  }
  await supervisor.close(({ threadId }) => threadId === scope.thread.id);
  mounts.remove(scope.thread.id, workspace);
}
