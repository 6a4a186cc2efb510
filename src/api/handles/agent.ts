import type { AgentRecord } from "../../resources/agent.ts";
import type { ModelCatalog } from "../../resources/runtime.ts";
import type { RequestOptions, Transport } from "../transport.ts";
import type { Fields } from "./fields.ts";
import { type Thread, threadHandle } from "./thread.ts";

/** A runtime, its settings and a credential, in one workspace. Its fields are as they were when it was read. */
export interface Agent extends AgentRecord {
  createThread(options?: Fields<"createThread", "agentId">, request?: RequestOptions): Promise<Thread>;
  models(): Promise<ModelCatalog>;
  /** In force from each thread's next turn. `null` clears a field. */
  update(patch: Fields<"updateAgent">): Promise<Agent>;
  /** Its threads go with it, and its workspace stays. */
  delete(): Promise<void>;
}

export function agentHandle(transport: Transport, record: AgentRecord): Agent {
  const { id } = record;
  return {
    ...record,
    createThread: async (options, request) =>
      threadHandle(transport, await transport.call("createThread", { ...options, agentId: id }, request)),
    models: () => transport.call("listModels", { id }),
    update: async (patch) => agentHandle(transport, await transport.call("updateAgent", { ...patch, id })),
    delete: () => transport.call("deleteAgent", { id }),
  };
}
