import { abortable, onAbort } from "../port/abort.ts";
import type { CommandCall, CommandResult, Goal } from "../port/controls.ts";
import { DroverError, Failure, upstream } from "../port/errors.ts";
import type { ModelCatalog } from "../resources/runtime.ts";
import type { CommandOutcome, Controls } from "../resources/thread.ts";
import type { TurnRecord } from "../resources/turn.ts";
import type { Admission } from "./admission.ts";
import { openAgent, resolveChoices } from "./contexts.ts";
import { forkReach } from "./forks.ts";
import type { Gates } from "./gates.ts";
import { loadAgentScope, loadThreadScope, type ThreadScope } from "./scope.ts";
import { askDriver, type SessionServices } from "./sessions.ts";
import type { Turns } from "./turns.ts";

export interface ControlServices extends SessionServices {
  readonly admission: Admission;
  readonly turns: Turns;
  readonly gates: Gates;
}

/** What can be done with a thread besides prompting it. */
export class ThreadControls {
  readonly #services: ControlServices;

  constructor(services: ControlServices) {
    this.#services = services;
  }

  async read(threadId: string, signal: AbortSignal): Promise<Controls> {
    const scope = await loadThreadScope(this.#services.store, threadId);
    const driver = this.#services.registry.driver(scope.agent.runtime);
    return askDriver(this.#services, scope, async (thread) => {
      const menu =
        typeof driver.modes?.menu === "function" ? await driver.modes.menu(thread, signal) : driver.modes?.menu;
      return {
        commands: (await driver.commands?.list(thread, signal)) ?? [],
        permissionModes: menu?.modes ?? [],
        permissionMode: resolveChoices(driver, scope).permissionMode ?? menu?.defaultId,
        planMode: thread.planMode,
        capabilities: {
          steering: driver.steering?.accepts({}) ?? false,
          fork: forkReach(driver),
          compaction: driver.compaction !== undefined,
          planMode: (await driver.planMode?.offered(thread, signal)) ?? false,
          goals: driver.goals !== undefined,
        },
      };
    });
  }

  /** Runs any command of the runtime's, in the way that its kind calls for. */
  async runCommand(
    threadId: string,
    { actor, ...call }: CommandCall & { readonly actor?: string },
    signal: AbortSignal,
  ): Promise<CommandOutcome> {
    const { store, registry, admission } = this.#services;
    const scope = await loadThreadScope(store, threadId);
    const provider = registry.require(scope.agent.runtime, "commands");
    const commands = await askDriver(this.#services, scope, (thread) => provider.list(thread, signal));
    const kind = commands.find(({ name }) => name === call.name)?.kind;
    switch (kind) {
      case "read":
        return { kind, ...(await this.#readCommand(scope, call, signal)) };
      case "operation":
        return { kind, turnId: (await this.compact(threadId, signal)).id };
      case "turn":
        return {
          kind,
          turnId: (await admission.startTurn({ id: threadId, command: call, actor, whenBusy: "reject" })).id,
        };
      default:
        throw new Failure("command_unavailable", `This agent has no command "${call.name}".`);
    }
  }

  /** Resolves when it is done. Aborting `signal`, or interrupting its turn, cancels it. */
  async compact(threadId: string, signal: AbortSignal): Promise<TurnRecord> {
    const { admission, turns, runner } = this.#services;
    const { id } = await admission.startCompaction(threadId);
    using _listening = onAbort(signal, () => runner.find(id)?.stop());
    const error = (await turns.ended(id)).outcome?.error;
    if (error) throw new DroverError(error.code, error.message, { details: { ...error.details, turnId: id } });
    return turns.get(id);
  }

  /** Starts nothing: while the runtime is down, it is the goal as last reported. */
  async goal(threadId: string): Promise<Goal | undefined> {
    const { store, registry, containers } = this.#services;
    const scope = await loadThreadScope(store, threadId);
    const goals = registry.require(scope.agent.runtime, "goals");
    const live =
      containers.peek(scope.workspace.id) && (await askDriver(this.#services, scope, (thread) => goals.read(thread)));
    return live ?? scope.thread.goal;
  }

  async controlGoal(threadId: string, action: "pause" | "clear", signal: AbortSignal): Promise<Goal | undefined> {
    const { store, registry } = this.#services;
    const scope = await loadThreadScope(store, threadId);
    const goals = registry.require(scope.agent.runtime, "goals");
    await askDriver(this.#services, scope, (thread) => goals.control(thread, action, signal));
    await store.transaction(async ({ threads }) => {
      const { goal } = await threads.lock(threadId);
      if (action === "clear") await threads.update(threadId, { goal: null });
      else if (goal?.status === "active") await threads.update(threadId, { goal: { ...goal, status: "paused" } });
    });
    return this.goal(threadId);
  }

  async catalog(agentId: string, signal: AbortSignal): Promise<ModelCatalog> {
    const scope = await loadAgentScope(this.#services.store, agentId);
    const provider = this.#services.registry.require(scope.agent.runtime, "models");
    const agent = await openAgent(this.#services, scope);
    using _held = agent.workspace.hold();
    const models = await provider.list(agent, signal).catch((error: unknown) => Promise.reject(upstream(error)));
    const { model = models.find((option) => option.default)?.id, effort } = scope.agent.config;
    const chosen = models.find(({ id, resolvedId }) => id === model || resolvedId === model);
    return { models, model, effort: effort ?? chosen?.defaultEffort };
  }

  #readCommand({ agent, thread: { id } }: ThreadScope, call: CommandCall, signal: AbortSignal): Promise<CommandResult> {
    const { store, registry, runner, gates } = this.#services;
    const provider = registry.require(agent.runtime, "commands");
    const read = async (): Promise<CommandResult> =>
      askDriver(this.#services, await loadThreadScope(store, id), (thread) => provider.read(thread, call, signal));
    if (!registry.driver(agent.runtime).caps.readCommandsRequireIdle) return read();
    const running = runner.where(({ thread }) => thread.id === id).map(({ done }) => done.promise);
    return gates.hold(id, () => abortable(Promise.all(running), signal).then(read));
  }
}
