import { onTestFinished } from "vitest";
import { openPostgres } from "../../src/store/postgres/index.ts";

export const replica = async (url, replicaId = "one", leaseMs = 60_000) => {
  const store = await openPostgres({ url, replicaId, leaseMs, volume: "v" });
  onTestFinished(() => store.close());
  return store;
};
export const say = (delta) => [{ type: "text_delta", delta }];

export async function addTurn(store, name = "a", owner?) {
  await store.workspaces.insert({ id: `w${name}`, metadata: {}, spec: {} });
  await store.agents.insert({
    id: name,
    workspaceId: `w${name}`,
    runtime: "r",
    metadata: {},
    config: {},
    settings: {},
  });
  const thread = { agentId: name, metadata: {}, settings: {}, state: {}, grants: [], lastEventId: 0 };
  await store.threads.insert({ id: name, ...thread });
  const turn = {
    threadId: name,
    agentId: name,
    owner,
    kind: "prompt",
    status: "running",
    request: {},
    afterEventId: 0,
  };
  await store.turns.insert({ id: name, ...turn });
  return { threadId: name, turnId: name };
}
