import type { Host } from "../host/host.ts";
import type { Ancestry } from "../host/lineage.ts";
import { DroverError } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import type { Token } from "../resources/token.ts";
import { ACCESS, RANKS, type Rank, type Rule, WORKSPACE_FIELDS } from "./access.ts";
import type { Operation } from "./operation.ts";
import { type OperationName, operations } from "./operations/index.ts";

/** Holds a scoped token to its rule. Returns the checked input, narrowed to the token's reach. */
export async function authorize(host: Host, name: OperationName, input: JsonObject, token: Token): Promise<JsonObject> {
  const rule = ACCESS[name];
  const [field, value, rank] = reachOf(token);
  const need = (needed: Rank, what: string): void => {
    if (RANKS.indexOf(rank) >= RANKS.indexOf(needed)) return;
    const whose = needed === "operator" ? "the operator's token" : `a token for the ${needed}`;
    throw new DroverError("forbidden", `${what} needs ${whose}, and this one is for one ${rank}.`);
  };
  need(rule.rank, name);

  let runtime = input.runtime;
  for (const [named, kind] of Object.entries(rule.names ?? {})) {
    const id = input[named];
    if (typeof id !== "string") continue;
    const ancestry: Ancestry = await host.lineage.of(kind, id);
    if (ancestry[field] !== value) host.lineage.missing(kind, id);
    if (kind === "agent") runtime = ancestry.runtime;
    // Such a key may be the operator's, and another agent has other guards and perhaps another endpoint.
    if (named === "credentialId" && ancestry.inlineFor && ancestry.inlineFor !== input.id)
      need("operator", "Giving one agent's apiKey to another");
  }
  const isAgent = name === "createAgent" || name === "updateAgent";
  const reserved = isAgent ? agentFieldsOfOperator(host, String(runtime), input) : [];
  for (const given of Object.keys(input))
    need(reserved.includes(given) ? "operator" : rankOf(rule, given), `Setting ${given}`);

  // Whoever prompts could then approve what the agent was set up to refuse.
  if (input.canAsk === true) need("owner", "Turning canAsk on");

  const narrowed = { ...input };
  if (rule.reach === "filter" || (rule.reach === "stamp" && field === "owner")) {
    if (input[field] !== undefined && input[field] !== value)
      throw new DroverError("forbidden", `This token is for another ${rank}.`);
    narrowed[field] = value;
  }
  const operation: Operation = operations[name];
  if (token.actor && "actor" in operation.input.shape) narrowed.actor = token.actor;
  return narrowed;
}

function reachOf({ owner, agentId, threadId }: Token): [field: "owner" | "agentId" | "threadId", value: string, Rank] {
  if (threadId) return ["threadId", threadId, "thread"];
  return agentId ? ["agentId", agentId, "agent"] : ["owner", owner ?? "", "owner"];
}

function rankOf({ only, fields = {} }: Rule, field: string): Rank {
  if (only) return only.includes(field) ? "thread" : "operator";
  return (Object.hasOwn(fields, field) && fields[field]) || "thread";
}

/** The runtime's own reserved settings, and a new workspace that sets what an owner may not. */
function agentFieldsOfOperator(host: Host, runtime: string, { workspace = {} }: JsonObject): string[] {
  const isPlain = Object.keys(Object(workspace)).every(
    (field) => field !== "owner" && WORKSPACE_FIELDS.includes(field),
  );
  return [...(host.registry.driver(runtime).caps.operatorSettings ?? []), ...(isPlain ? [] : ["workspace"])];
}
