import type { InitializeRequest } from "@agentclientprotocol/sdk";
import {
  type AgentContext,
  type AgentProcess,
  type BrokerFault,
  connectRpc,
  Failure,
  hasCode,
  type JsonObject,
  type Notice,
  type ProcessScope,
  type RpcConnection,
  type RpcId,
  VERSION,
} from "agent-drover/driver";
import type { AcpExtension, Launch } from "./extension.ts";
import type { AcpSession } from "./session.ts";
import { failureOf } from "./translate/outcome.ts";
import { Handshake, PROTOCOL_VERSION } from "./wire.ts";

/** How many notifications are kept for sessions whose `session/new` has not been answered yet. */
const EARLY_LIMIT = 64;

/** One agent process, and the routing of its messages to their sessions. */
export class AcpConnection {
  readonly process: AgentProcess;
  readonly rpc: RpcConnection;
  readonly scope: ProcessScope;
  readonly extension: AcpExtension;
  readonly usesClientTools: boolean;
  handshake: Handshake = { protocolVersion: PROTOCOL_VERSION, agentCapabilities: {} };
  notices: readonly Notice[] = [];
  /** The latest fault that the broker saw, also one that failed no turn. */
  fault?: Failure;
  /** Answers the requests that belong to no open session. */
  onUnroutedRequest?: (method: string, params: JsonObject) => Promise<unknown> | undefined;
  /** By native id. A sub-agent's id leads to its parent. */
  readonly #routes = new Map<string, AcpSession>();
  #early: { method: string; params: JsonObject }[] = [];

  /** Spawns the agent and completes the handshake. */
  static async start(
    extension: AcpExtension,
    launch: Omit<Launch, "broker" | "notice">,
    scope: ProcessScope,
  ): Promise<AcpConnection> {
    let connection: AcpConnection | undefined;
    const onFault = (fault: BrokerFault): void => {
      if (connection) connection.#onFault(fault);
    };
    const notices: Notice[] = [];
    const options = await extension.launch({
      ...launch,
      broker: (spec) => scope.broker({ ...spec, onFault }),
      notice: (notice) => notices.push(notice),
    });
    const process = await scope.spawn(options).catch((error: unknown) => {
      const remedy = "Name its package in npm, or show a copy on the host through the workspace's mounts.";
      throw hasCode(error, "not_found")
        ? new Failure("dependency_missing", `The workspace has no program "${options.command}". ${remedy}`)
        : error;
    });
    connection = new AcpConnection(process, extension, launch.agent, scope);
    connection.notices = notices;
    await connection.#initialize(launch.agent).catch((error: unknown) => {
      throw failureOf(error, extension);
    });
    return connection;
  }

  private constructor(process: AgentProcess, extension: AcpExtension, agent: AgentContext, scope: ProcessScope) {
    this.process = process;
    this.scope = scope;
    this.extension = extension;
    this.usesClientTools = extension.usesClientTools?.(agent) ?? false;
    this.rpc = connectRpc(process, {
      scope,
      log: agent.log,
      onNotification: (method, params) => this.#onNotification(method, asObject(params)),
      onRequest: (method, params, id) => this.#onRequest(method, asObject(params), id),
    });
    void this.rpc.closed.then((failure) => {
      for (const session of this.sessions) session.discard(failure);
    });
  }

  get sessions(): AcpSession[] {
    return [...new Set(this.#routes.values())];
  }

  /** For the core: sends an id's messages to a session, beginning with those that came ahead of it. */
  route(id: string, session: AcpSession): void {
    this.#routes.set(id, session);
    const early = this.#early.filter(({ params }) => params.sessionId === id);
    this.#early = this.#early.filter((message) => !early.includes(message));
    for (const { method, params } of early) session.onNotification(method, params);
  }

  /** For the core. */
  unroute(session: AcpSession): void {
    for (const [id, target] of this.#routes) if (target === session) this.#routes.delete(id);
  }

  /** Closing a session ends its commands, which some agents otherwise leave running. */
  async stop(): Promise<void> {
    await Promise.allSettled(this.sessions.map((session) => session.close()));
  }

  async #initialize(agent: AgentContext): Promise<void> {
    const { usesClientTools: tools, extension } = this;
    const request: InitializeRequest = {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: "drover", version: VERSION },
      clientCapabilities: {
        fs: { readTextFile: tools, writeTextFile: tools },
        terminal: tools,
        elicitation: { form: {}, url: {} },
        session: { notices: {}, compaction: {} },
        subagents: {},
      },
    };
    this.handshake = await this.rpc.request("initialize", request, { result: Handshake, signal: this.scope.signal });
    const { protocolVersion, agentInfo } = this.handshake;
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new Failure("protocol_error", `The agent speaks ACP ${protocolVersion}; Drover needs ${PROTOCOL_VERSION}.`);
    }
    const dependency = extension.dependency?.(agent);
    if (dependency && agentInfo?.version) agent.launchers.observeVersion(dependency, agentInfo.version);
    await extension.connected?.(this, agent);
  }

  #sessionOf({ sessionId }: JsonObject): AcpSession | undefined {
    return typeof sessionId === "string" ? this.#routes.get(sessionId) : undefined;
  }

  #onRequest(method: string, params: JsonObject, id: RpcId): Promise<unknown> | undefined {
    const session = this.#sessionOf(params);
    return session ? session.onRequest(method, params, id) : this.onUnroutedRequest?.(method, params);
  }

  #onNotification(method: string, params: JsonObject): void {
    const session = this.#sessionOf(params);
    if (session) {
      session.onNotification(method, params);
      return;
    }
    if (method === "$/cancel_request") for (const each of this.sessions) each.withdraw(params.requestId);
    if (params.sessionId) this.#early = [...this.#early.slice(1 - EARLY_LIMIT), { method, params }];
  }

  #onFault(fault: BrokerFault): void {
    this.fault = fault.failure;
    for (const session of this.sessions) {
      if (this.extension.faultConcerns?.(fault, session) ?? true) session.turn?.fail(fault.failure);
    }
  }
}

function asObject(params: unknown): JsonObject {
  return typeof params === "object" && params !== null ? (params as JsonObject) : {};
}
