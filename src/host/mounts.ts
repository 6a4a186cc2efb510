import type { Vault } from "../store/vault.ts";
import type { ActiveTurn, Mount, ToolGateway } from "../tools/gateway.ts";
import type { RunningWorkspace } from "../workspace/manager.ts";
import type { ThreadScope } from "./scope.ts";
import type { TurnRun } from "./turn-run.ts";

export interface MountServices {
  readonly gateway: ToolGateway;
  readonly vault: Vault;
  activeRun(threadId: string): TurnRun | undefined;
}

interface Mounted {
  readonly mount: Mount;
  readonly toolsKey: string;
}

/** Each thread's tool mount. It outlives a turn, because the CLI's session keeps its URL, and goes with its container. */
export class Mounts {
  readonly #services: MountServices;
  readonly #mounted = new WeakMap<RunningWorkspace, Map<string, Mounted>>();

  constructor(services: MountServices) {
    this.#services = services;
  }

  of({ agent, thread }: ThreadScope, workspace: RunningWorkspace): Mount | undefined {
    const { gateway, vault, activeRun } = this.#services;
    const tools = agent.config.tools ?? [];
    const decisionTimeoutMs = agent.config.timeouts?.decisionMs;
    const toolsKey = JSON.stringify([tools, agent.mcpServers, decisionTimeoutMs]);
    const threads = this.#mounted.get(workspace) ?? new Map<string, Mounted>();
    const current = threads.get(thread.id);
    if (current?.toolsKey === toolsKey) return current.mount;
    this.remove(thread.id, workspace);
    if (tools.length === 0 && !agent.mcpServers) return undefined;

    const threadId = thread.id;
    const mount = gateway.mount({
      tools,
      decisionTimeoutMs,
      mcpServers: agent.mcpServers ? vault.open(agent.mcpServers) : [],
      serve: (handler) => workspace.serve(handler),
      activeTurn(): ActiveTurn | undefined {
        const run = activeRun(threadId);
        return run && { ...run.channel, identity: () => run.identity(), signal: run.lifetime, planMode: run.planMode };
      },
    });
    this.#mounted.set(workspace, threads.set(threadId, { mount, toolsKey }));
    return mount;
  }

  remove(threadId: string, workspace: RunningWorkspace): void {
    const threads = this.#mounted.get(workspace);
    threads?.get(threadId)?.mount[Symbol.dispose]();
    threads?.delete(threadId);
  }
}
