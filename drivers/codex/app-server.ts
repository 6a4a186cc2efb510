import {
  type AgentProcess,
  connectRpc,
  Failure,
  type JsonObject,
  type Lease,
  type ProcessScope,
  type RequestOptions,
  type RpcConnection,
} from "agent-drover/driver";
import { z } from "zod";
import { agentLaunch, brokerSpec, dependency, type Launch, removeUserSettings } from "./launch.ts";
import { Router } from "./router.ts";
import type { CodexAgent } from "./settings.ts";
import { Initialized, Model, ProjectModel } from "./wire.ts";

const REQUEST_MS = 60_000;

/** Large or frequent, and never read. `turn/diff/updated` repeats the whole turn's diff after every step. */
const UNWANTED = [
  "turn/diff/updated",
  "thread/started",
  "thread/status/changed",
  "thread/settings/updated",
  "thread/readState/changed",
  "account/rateLimits/updated",
];

const Warning = z.object({ message: z.string() });

/** The agent's one process, which serves all its threads. */
export function leaseAppServer(agent: CodexAgent, signal: AbortSignal): Promise<Lease<AppServer>> {
  return agent.processes.lease(
    {
      key: { name: "codex" },
      fingerprint: [agent.projectConfig, agent.workspace.networkOpen],
      async start(scope) {
        const router = new Router();
        const granting = scope.broker({
          ...brokerSpec(agent),
          onFault: ({ headers, failure }) => router.faulted(String(headers["thread-id"]), failure),
        });
        const [grant] = await Promise.all([granting, removeUserSettings(agent)]);
        return AppServer.start({ agent, scope, router, launch: await agentLaunch(agent, grant) });
      },
      stop: (server) => server.stop(),
    },
    signal,
  );
}

export interface AppServerOptions {
  readonly agent: CodexAgent;
  readonly scope: ProcessScope;
  readonly launch: Launch;
  readonly router?: Router;
  /** Hears the notifications that name no thread, too. */
  onNotification?(method: string, params: unknown): void;
}

/** A running `codex app-server`. */
export class AppServer {
  readonly scope: ProcessScope;
  readonly router: Router;
  readonly #rpc: RpcConnection;
  readonly #process: AgentProcess;
  readonly #root: string;
  #defaultModel: string | undefined;

  static async start(options: AppServerOptions): Promise<AppServer> {
    const { agent, scope, launch } = options;
    const { path } = await agent.launchers.resolve(dependency);
    const server = new AppServer(await scope.spawn({ command: path, ...launch }), options);
    const capabilities = { experimentalApi: true, optOutNotificationMethods: UNWANTED };
    const hello = { clientInfo: { name: "drover", version: "1" }, capabilities };
    const { userAgent } = await server.request("initialize", hello, { result: Initialized });
    server.#rpc.notify("initialized", undefined);
    const version = /\/(\d\S*)/.exec(userAgent)?.[1];
    if (version) agent.launchers.observeVersion(dependency, version);
    return server;
  }

  private constructor(
    process: AgentProcess,
    { agent, scope, router = new Router(), onNotification }: AppServerOptions,
  ) {
    const { log, workspace } = agent;
    this.scope = scope;
    this.router = router;
    this.#process = process;
    this.#root = workspace.root;
    this.#rpc = connectRpc(process, {
      scope,
      log,
      onRequest: (method, params, id) => router.requested(method, params, id),
      onNotification(method, params) {
        if (method === "warning") log.debug({ warning: Warning.safeParse(params).data?.message }, "Codex warned");
        onNotification?.(method, params);
        router.notified(method, params);
      },
    });
    void this.#rpc.closed.then((failure) => router.lost(failure));
  }

  /** Closes Codex's input, on which it writes out its threads and exits. */
  async stop(): Promise<void> {
    this.#process.stdin.end();
    await this.#process.exited;
  }

  /** The model that Codex would choose for a new thread. */
  async defaultModel(): Promise<string> {
    if (this.#defaultModel) return this.#defaultModel;
    const [{ config }, models] = await Promise.all([
      this.request("config/read", { cwd: this.#root }, { result: ProjectModel }),
      this.list("model/list", {}, Model),
    ]);
    this.#defaultModel = config.model ?? models.find(({ isDefault }) => isDefault)?.id;
    if (this.#defaultModel) return this.#defaultModel;
    throw new Failure("catalog_unavailable", "Codex has no default model. Give the agent a `model`.");
  }

  request<Result = unknown>(method: string, params?: JsonObject, options?: RequestOptions<Result>): Promise<Result> {
    return this.#rpc.request(method, params, { timeoutMs: REQUEST_MS, ...options });
  }

  /** All pages of a listing. */
  async list<Entry>(
    method: string,
    params: JsonObject,
    entry: z.ZodType<Entry>,
    signal?: AbortSignal,
  ): Promise<Entry[]> {
    const result = z.object({ data: z.array(entry), nextCursor: z.string().nullish() });
    const entries: Entry[] = [];
    const cursors = new Set<string>();
    for (let cursor: string | undefined; ; ) {
      const { data, nextCursor } = await this.request(method, { ...params, cursor }, { result, signal });
      entries.push(...data);
      if (!nextCursor) return entries;
      if (cursors.has(nextCursor)) throw new Failure("protocol_error", `Codex repeated a page of ${method}.`);
      cursors.add(nextCursor);
      cursor = nextCursor;
    }
  }
}
