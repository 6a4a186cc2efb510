import type { Page } from "../../resources/common.ts";
import type { DecisionRecord } from "../../resources/decision.ts";
import type { RuntimeRecord } from "../../resources/runtime.ts";
import type { Input, Output } from "../operations/index.ts";
import type { RequestOptions, Transport } from "../transport.ts";
import { type Agent, agentHandle } from "./agent.ts";
import { type Credential, credentialHandle } from "./credential.ts";
import type { Fields } from "./fields.ts";
import { type Thread, threadHandle } from "./thread.ts";
import { type Turn, turnHandle } from "./turn.ts";
import { type Workspace, workspaceHandle } from "./workspace.ts";

/** Drover, embedded or remote. `call` and `feed` reach every operation by its name in the API reference. */
export interface Drover extends Transport {
  createWorkspace(input?: Input<"createWorkspace">, request?: RequestOptions): Promise<Workspace>;
  getWorkspace(id: string): Promise<Workspace>;
  listWorkspaces(query?: Input<"listWorkspaces">): Promise<Page<Workspace>>;

  createCredential(input: Input<"createCredential">, request?: RequestOptions): Promise<Credential>;
  getCredential(id: string): Promise<Credential>;
  listCredentials(query?: Input<"listCredentials">): Promise<Page<Credential>>;

  createAgent(input: Input<"createAgent">, request?: RequestOptions): Promise<Agent>;
  getAgent(id: string): Promise<Agent>;
  listAgents(query?: Input<"listAgents">): Promise<Page<Agent>>;

  getThread(id: string): Promise<Thread>;
  listThreads(query?: Input<"listThreads">): Promise<Page<Thread>>;
  getTurn(id: string): Promise<Turn>;

  /** Answers an approval or a question. The first answer wins; a later one throws `decision_settled`. */
  decide(decisionId: string, answer: Fields<"decide">, request?: RequestOptions): Promise<DecisionRecord>;
  getDecision(id: string): Promise<DecisionRecord>;
  listDecisions(query?: Input<"listDecisions">): Promise<Page<DecisionRecord>>;

  /** A bearer token for the HTTP API that reaches only one owner's resources, one agent's threads, or one thread. */
  createToken(input: Input<"createToken">): Promise<Output<"createToken">>;
  revokeToken(id: string): Promise<void>;

  /** The events of all threads, without end. Keep an entry's `id`, and give it as `after` to go on from there. */
  events(query?: Input<"followEvents">, request?: RequestOptions): AsyncIterable<Output<"followEvents">>;
  usage(query?: Input<"getUsage">): Promise<Output<"getUsage">["items"]>;
  createWebhook(input: Input<"createWebhook">, request?: RequestOptions): Promise<Output<"createWebhook">>;
  deleteWebhook(id: string): Promise<void>;

  listRuntimes(): Promise<RuntimeRecord[]>;

  /** Embedded: interrupts running turns, and resolves when every process is gone. Remote: only ends open requests. */
  close(): Promise<void>;
}

export function droverHandle(transport: Transport): Drover {
  const { call } = transport;
  const handles = <Item, Handle>(
    page: Page<Item>,
    handle: (transport: Transport, item: Item) => Handle,
  ): Page<Handle> => ({
    ...page,
    items: page.items.map((item) => handle(transport, item)),
  });

  return {
    ...transport,
    createWorkspace: async (input = {}, request) =>
      workspaceHandle(transport, await call("createWorkspace", input, request)),
    getWorkspace: async (id) => workspaceHandle(transport, await call("getWorkspace", { id })),
    listWorkspaces: async (query = {}) => handles(await call("listWorkspaces", query), workspaceHandle),

    createCredential: async (input, request) =>
      credentialHandle(transport, await call("createCredential", input, request)),
    getCredential: async (id) => credentialHandle(transport, await call("getCredential", { id })),
    listCredentials: async (query = {}) => handles(await call("listCredentials", query), credentialHandle),

    createAgent: async (input, request) => agentHandle(transport, await call("createAgent", input, request)),
    getAgent: async (id) => agentHandle(transport, await call("getAgent", { id })),
    listAgents: async (query = {}) => handles(await call("listAgents", query), agentHandle),

    getThread: async (id) => threadHandle(transport, await call("getThread", { id })),
    listThreads: async (query = {}) => handles(await call("listThreads", query), threadHandle),
    getTurn: async (id) => turnHandle(transport, await call("getTurn", { id })),

    decide: (id, answer, request) => call("decide", { ...answer, id }, request),
    getDecision: (id) => call("getDecision", { id }),
    listDecisions: (query = {}) => call("listDecisions", query),

    createToken: (input) => call("createToken", input),
    revokeToken: (id) => call("deleteToken", { id }),

    events: (query = {}, request) => transport.feed("followEvents", query, request),
    usage: async (query = {}) => (await call("getUsage", query)).items,
    createWebhook: (input, request) => call("createWebhook", input, request),
    deleteWebhook: (id) => call("deleteWebhook", { id }),

    listRuntimes: async () => (await call("listRuntimes", {})).items,
  };
}
