import type { Host } from "../../host/host.ts";
import type { ResourceKind } from "../../host/lineage.ts";
import type { JsonObject } from "../../port/json.ts";
import type { Leased } from "../../store/shared.ts";
import { ACCESS } from "../access.ts";
import type { OperationName } from "../operations/index.ts";

/** These need only the store, so the replica that was asked serves them. */
const ANYWHERE: ReadonlySet<OperationName> = new Set([
  "getAgent",
  "getThread",
  "followThread",
  "getGoal",
  "listTurns",
  "getTurn",
  "followTurn",
  "getDecision",
  "decide",
] as const);

/** These talk to the process that is signing in. A credential's other operations run anywhere, under a lock. */
const WITH_THE_LOGIN: ReadonlySet<OperationName> = new Set([
  "startLogin",
  "submitLoginCode",
  "cancelLogin",
  "signOut",
  "deleteCredential",
] as const);

/** Where an operation names its workspace by another field than `id`. */
const NAMED_BY: Partial<Record<OperationName, [field: string, kind: ResourceKind]>> = {
  createThread: ["agentId", "agent"],
  createWorkspace: ["copyOf", "workspace"],
  createAgent: ["workspace.copyOf", "workspace"],
};

/** Whose holder must run the operation, if anyone's. One that names a part of a workspace runs with that workspace. */
export async function leaseFor(host: Host, name: OperationName, input: JsonObject): Promise<Leased | undefined> {
  const [field, kind] = NAMED_BY[name] ?? ["id", ACCESS[name].names?.id];
  const id = field.split(".").reduce<unknown>((value, key) => Object(value)[key], input);
  if (!kind || typeof id !== "string" || ANYWHERE.has(name)) return undefined;
  if (kind !== "credential") return host.lineage.workspaceOf(kind, id);
  if (!WITH_THE_LOGIN.has(name)) return undefined;
  await host.lineage.of(kind, id);
  return { id };
}
