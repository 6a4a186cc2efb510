import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { digestOf, isSameSecret } from "../kit/digest.ts";
import { hasCode } from "../port/errors.ts";
import type { Store } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import type { ActiveTurn, Mount, ToolGateway } from "../tools/gateway.ts";
import type { RunningWorkspace } from "../workspace/manager.ts";
import { loadThreadScope, type ThreadScope } from "./scope.ts";
import type { TurnRun } from "./turn-run.ts";

const IDLE_MS = 10 * 60_000;

export interface MountServices {
  readonly store: Store;
  readonly gateway: ToolGateway;
  readonly vault: Vault;
  activeRun(threadId: string): TurnRun | undefined;
}

interface Mounted {
  readonly mount: Mount;
  /** The last part of its URL. It changes with the agent's tools. */
  readonly secret: string;
  readonly idle: NodeJS.Timeout;
}

/** Each thread's tool mount. It goes when the thread has been idle for a while, and with its container. */
export class Mounts {
  readonly #services: MountServices;
  readonly #sites = new WeakMap<RunningWorkspace, WorkspaceMounts>();

  constructor(services: MountServices) {
    this.#services = services;
  }

  of(scope: ThreadScope, workspace: RunningWorkspace): Mount | undefined {
    if (!hasTools(scope)) return void this.remove(scope.thread.id, workspace);
    const site = this.#sites.get(workspace) ?? new WorkspaceMounts(this.#services, workspace);
    this.#sites.set(workspace, site);
    return site.of(scope).mount;
  }

  remove(threadId: string, workspace: RunningWorkspace): void {
    this.#sites.get(workspace)?.remove(threadId);
  }
}

/** A CLI's session keeps a mount's URL for as long as it likes. So the URL is derived, and its use brings the mount back. */
class WorkspaceMounts {
  readonly #services: MountServices;
  readonly #workspaceId: string;
  readonly #url: string;
  readonly #key = randomUUID();
  readonly #mounted = new Map<string, Mounted>();

  constructor(services: MountServices, workspace: RunningWorkspace) {
    this.#services = services;
    this.#workspaceId = workspace.id;
    this.#url = workspace.serve((request, response) => {
      this.#route(request, response).catch((error) =>
        response.writeHead(hasCode(error, "not_found") ? 404 : 503).end(),
      );
    }).url;
    void workspace.ended.then(() => {
      for (const threadId of this.#mounted.keys()) this.remove(threadId);
    });
  }

  of(scope: ThreadScope): Mounted {
    const [threadId, secret] = [scope.thread.id, this.#secretOf(scope)];
    if (this.#mounted.get(threadId)?.secret !== secret) this.remove(threadId);
    const mounted = this.#mounted.get(threadId) ?? this.#mount(scope, secret);
    this.#mounted.set(threadId, mounted);
    mounted.idle.refresh();
    return mounted;
  }

  remove(threadId: string): void {
    const mounted = this.#mounted.get(threadId);
    this.#mounted.delete(threadId);
    clearTimeout(mounted?.idle);
    mounted?.mount[Symbol.dispose]();
  }

  async #route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, threadId = "", secret = ""] = /^\/([\w-]+)\/([\w-]+)/.exec(request.url ?? "") ?? [];
    const mounted = this.#mounted.get(threadId) ?? (await this.#bringBack(threadId, secret));
    if (!mounted || !isSameSecret(secret, mounted.secret)) return void response.writeHead(404).end();
    mounted.idle.refresh();
    mounted.mount.handle(request, response);
  }

  async #bringBack(threadId: string, secret: string): Promise<Mounted | undefined> {
    const scope = await loadThreadScope(this.#services.store, threadId);
    if (scope.workspace.id !== this.#workspaceId || !isSameSecret(secret, this.#secretOf(scope))) return undefined;
    const mounted = this.#mounted.get(threadId) ?? this.of(scope);
    await mounted.mount.check();
    return mounted;
  }

  #secretOf({ agent: { config, mcpServers }, thread }: ThreadScope): string {
    return digestOf([this.#key, thread.id, config.tools, mcpServers, config.timeouts?.decisionMs]);
  }

  #mount({ agent, thread: { id: threadId } }: ThreadScope, secret: string): Mounted {
    const { gateway, vault, activeRun } = this.#services;
    const mount = gateway.mount({
      tools: agent.config.tools ?? [],
      decisionTimeoutMs: agent.config.timeouts?.decisionMs,
      mcpServers: agent.mcpServers ? vault.open(agent.mcpServers) : [],
      url: `${this.#url}/${threadId}/${secret}`,
      activeTurn(): ActiveTurn | undefined {
        const run = activeRun(threadId);
        return run && { ...run.channel, identity: () => run.identity(), signal: run.lifetime, planMode: run.planMode };
      },
    });
    const idle: NodeJS.Timeout = setTimeout(
      () => (activeRun(threadId) ? idle.refresh() : this.remove(threadId)),
      IDLE_MS,
    );
    return { mount, secret, idle: idle.unref() };
  }
}

function hasTools({ agent }: ThreadScope): boolean {
  return Boolean(agent.config.tools?.length || agent.mcpServers);
}
