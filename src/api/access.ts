import type { ResourceKind } from "../host/lineage.ts";
import { TurnSurface } from "../tools/identity.ts";
import type { OperationName } from "./operations/index.ts";

/** From the narrowest to the widest. Each may do all that the narrower ones may, within its own reach. */
export const RANKS = ["thread", "agent", "owner", "operator"] as const;
export type Rank = (typeof RANKS)[number];

export interface Rule {
  /** The narrowest token that may call it. */
  readonly rank: Rank;
  /** The input's fields that name a resource, each of which must be within the token's reach. */
  readonly names?: Readonly<Record<string, ResourceKind>>;
  /** `filter`: the token's reach is added to the query. `stamp`: what is made belongs to the token's owner. */
  readonly reach?: "filter" | "stamp";
  /** Fields that need a wider token. */
  readonly fields?: Readonly<Record<string, Rank>>;
  /** Where new fields are likely to name something on the host: all but these are the operator's. */
  readonly only?: readonly string[];
}

const operator: Rule = { rank: "operator" };
const on = (kind: ResourceKind, rank: Rank, rest?: Partial<Rule>): Rule => ({
  rank,
  ...rest,
  names: { id: kind, ...rest?.names },
});
const list = (rank: Rank): Rule => ({ rank, reach: "filter" });

/** An `externalId` is unique across owners, so choosing one would show, and take, what others use. */
const LABELS = { externalId: "operator" } as const;
export const WORKSPACE_FIELDS: readonly string[] = ["id", "owner", "metadata"];
const AGENT: Partial<Rule> = {
  names: { workspaceId: "workspace", credentialId: "credential" },
  fields: { ...LABELS, baseUrl: "operator", mcpServers: "operator", tools: "operator", guards: "operator" },
};
/** Tools trust `metadata` and the turn's surface. A mode or a budget would loosen what the agent's owner set. */
const THREAD = { ...LABELS, owner: "owner", metadata: "owner", permissionMode: "owner" } as const;
const TURN = Object.fromEntries(
  [...Object.keys(TurnSurface.shape), "metadata", "budget"].map((field) => [field, "owner" as const]),
);

/** Who may call what. Only the operator may name a host path, a URL, an image or a command. */
export const ACCESS: Record<OperationName, Rule> = {
  createWorkspace: { rank: "owner", reach: "stamp", only: WORKSPACE_FIELDS },
  listWorkspaces: list("owner"),
  getWorkspace: on("workspace", "owner"),
  updateWorkspace: on("workspace", "owner", { only: WORKSPACE_FIELDS }),
  deleteWorkspace: on("workspace", "owner"),
  expireWorkspace: on("workspace", "operator"),
  listFiles: on("workspace", "owner"),
  readFile: on("workspace", "owner"),
  writeFile: on("workspace", "owner"),
  deleteFile: on("workspace", "owner"),
  exec: on("workspace", "operator"),
  execStream: on("workspace", "operator"),
  pushWorkspace: on("workspace", "operator"),
  getWorkspaceChanges: on("workspace", "owner"),
  getWorkspaceDiff: on("workspace", "owner"),
  restoreWorkspace: on("workspace", "owner"),

  createCredential: { rank: "owner", reach: "stamp", fields: { ...LABELS, settings: "operator" } },
  listCredentials: list("owner"),
  getCredential: on("credential", "owner"),
  updateCredential: on("credential", "owner", { fields: LABELS }),
  deleteCredential: on("credential", "owner"),
  startLogin: on("credential", "owner"),
  getLogin: on("credential", "owner"),
  submitLoginCode: on("credential", "owner"),
  cancelLogin: on("credential", "owner"),
  getAccount: on("credential", "owner"),
  getQuota: on("credential", "owner"),
  signOut: on("credential", "owner"),

  createAgent: { rank: "owner", reach: "stamp", ...AGENT },
  listAgents: list("owner"),
  getAgent: on("agent", "agent"),
  updateAgent: on("agent", "owner", AGENT),
  deleteAgent: on("agent", "owner"),
  restartAgent: on("agent", "owner"),
  listModels: on("agent", "agent"),

  createThread: { rank: "agent", reach: "stamp", names: { agentId: "agent" }, fields: THREAD },
  listThreads: list("agent"),
  getThread: on("thread", "thread"),
  updateThread: on("thread", "thread", { fields: THREAD }),
  deleteThread: on("thread", "agent"),
  followThread: on("thread", "thread"),
  forkThread: on("thread", "agent", { reach: "stamp", fields: THREAD }),
  compactThread: on("thread", "thread"),
  getControls: on("thread", "thread"),
  runCommand: on("thread", "thread"),
  getGoal: on("thread", "thread"),
  controlGoal: on("thread", "thread"),

  startTurn: on("thread", "thread", { fields: TURN }),
  listTurns: on("thread", "thread"),
  getTurn: on("turn", "thread"),
  followTurn: on("turn", "thread"),
  interruptTurn: on("turn", "thread"),
  steerTurn: on("turn", "thread"),
  getTurnChanges: on("turn", "thread"),
  getTurnDiff: on("turn", "thread"),
  restoreTurn: on("turn", "owner"),
  getSteer: on("steer", "thread"),

  listDecisions: list("thread"),
  getDecision: on("decision", "thread"),
  decide: on("decision", "thread"),

  createToken: operator,
  listTokens: operator,
  deleteToken: operator,

  followEvents: list("owner"),
  getEventsEnd: { rank: "owner" },
  getUsage: list("agent"),

  createWebhook: operator,
  listWebhooks: operator,
  getWebhook: operator,
  updateWebhook: operator,
  deleteWebhook: operator,
  listResends: operator,

  listRuntimes: { rank: "thread" },
  installRuntime: operator,
  getInstall: { rank: "thread" },
  followInstall: { rank: "thread" },
};
