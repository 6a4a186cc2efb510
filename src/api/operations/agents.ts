import { z } from "zod";
import { AgentPatch, AgentQuery, AgentRecord, NewAgent } from "../../resources/agent.ts";
import { ById, pageOf } from "../../resources/common.ts";
import { ModelCatalog } from "../../resources/runtime.ts";
import { call } from "../operation.ts";

export const agentOperations = {
  createAgent: call({
    summary: "Create an agent",
    status: 201,
    input: NewAgent,
    output: AgentRecord,
    run: (host, input) => host.agents.create(input),
  }),
  listAgents: call({
    summary: "List agents",
    input: AgentQuery,
    output: pageOf(AgentRecord),
    run: (host, query) => host.agents.list(query),
  }),
  getAgent: call({
    summary: "Read an agent",
    input: ById,
    output: AgentRecord,
    run: (host, { id }) => host.agents.get(id),
  }),
  updateAgent: call({
    summary: "Change an agent, from the next turn on",
    input: AgentPatch,
    output: AgentRecord,
    run: (host, patch) => host.agents.update(patch),
  }),
  deleteAgent: call({
    summary: "Delete an agent and its threads. Its workspace stays",
    status: 204,
    input: ById,
    output: z.void(),
    run: (host, { id }) => host.agents.delete(id),
  }),
  restartAgent: call({
    summary: "End an agent's processes, which fails its running turns. The next turn starts new ones",
    status: 204,
    input: ById.extend({
      homeFiles: z
        .array(z.string().regex(/^(?!(.*\/)?\.\.?(\/|$))[^/\0][^\0]*$/, "must be a path within the home"))
        .max(100)
        .default([])
        .describe("Files to delete from its home."),
    }),
    output: z.void(),
    run: (host, { id, homeFiles }) => host.agents.restart(id, homeFiles),
  }),
  listModels: call({
    summary: "The models and efforts that an agent can run on",
    input: ById,
    output: ModelCatalog,
    run: (host, { id }, { signal }) => host.controls.catalog(id, signal),
  }),
};
