import type { Goal } from "../port/controls.ts";
import type { ErrorInfo } from "../port/errors.ts";
import type { TurnKind } from "../port/events.ts";
import type { JsonObject } from "../port/json.ts";
import type { DecisionRequest } from "../port/prompt.ts";
import type { AgentConfig } from "../resources/agent.ts";
import type { CredentialKind, CredentialStatus, Login } from "../resources/credential.ts";
import type { DecisionStatus, Resolution } from "../resources/decision.ts";
import type { ForkOrigin, ThreadSettings } from "../resources/thread.ts";
import type { SteerStatus, TurnOutcome, TurnRequest, TurnStatus } from "../resources/turn.ts";
import type { ResendRecord, WebhookRecord, WebhookStatus } from "../resources/webhook.ts";
import type { Changes } from "../resources/workspace-changes.ts";
import type { McpServer } from "../tools/settings.ts";
import type { Snapshot } from "../workspace/bridge/protocol.ts";
import type { WorkspaceSpec } from "../workspace/spec.ts";
import type { Sealed } from "./vault.ts";

/** An optional field is a nullable column, and an object is a column of JSON text. Times are ISO 8601 in UTC. */
export interface Row {
  /** The order of creation, and so the cursor of a page. */
  seq: number;
  id: string;
  createdAt: string;
  updatedAt: string;
}

export interface ResourceRow extends Row {
  owner?: string;
  externalId?: string;
  metadata: JsonObject;
}

export interface WorkspaceRow extends ResourceRow {
  spec: WorkspaceSpec;
  /** Names the data directory that has its files. Absent where every replica can reach them. */
  volume?: string;
  expiresAt?: string;
  /** Its files are gone. The row stays, because the transcripts of its agents do. */
  removedAt?: string;
}

export interface CredentialRow extends ResourceRow {
  kind: CredentialKind;
  secret?: Sealed<string>;
  /** Rises when the credential becomes another one, which outdates the processes that use it. */
  revision: number;
  /** Made from an agent's `apiKey`. It goes when no agent uses it. */
  inlineFor?: string;
  /** A sign-in's runtime, and that driver's own settings for signing in. */
  runtime?: string;
  settings?: JsonObject;
  /** Absent until someone has signed in, and after a sign-out. */
  signIn?: Sealed<SignIn>;
  /** The latest attempt to sign in. */
  login?: Login;
  status: CredentialStatus;
  exposure?: "agents";
}

export interface SignIn {
  /** The CLI's own, as base64 by path. */
  files: Record<string, string>;
  accessToken?: string;
  /** A while before the token expires. */
  renewAt?: string;
  claims?: JsonObject;
}

export interface AgentRow extends ResourceRow {
  runtime: string;
  workspaceId: string;
  credentialId?: string;
  config: AgentConfig;
  /** The driver's own fields, as they were given. */
  settings: JsonObject;
  mcpServers?: Sealed<McpServer[]>;
}

export interface ThreadRow extends ResourceRow {
  agentId: string;
  settings: ThreadSettings;
  /** The driver's own. */
  state: JsonObject;
  /** What "allow for this thread" has covered. */
  grants: string[];
  goal?: Goal;
  /** The thread's slot. */
  activeTurnId?: string;
  lastEventId: number;
  forkedFrom?: ForkOrigin;
}

export interface TurnRow extends Row {
  threadId: string;
  agentId: string;
  owner?: string;
  kind: TurnKind;
  status: TurnStatus;
  request: TurnRequest;
  /** All its events come after this one. */
  afterEventId: number;
  suspension?: { decisionId: string; checkpoint: JsonObject };
  outcome?: TurnOutcome;
  /** What a fork from this turn needs. */
  forkPoint?: { anchor?: string; state: JsonObject };
  /** Set on a fork's copy of a turn, whose usage was spent only once. */
  copyOf?: string;
  /** The id of its `agent_end`. Turns are in the conversation in this order. */
  endEventId?: number;
  endedAt?: string;
}

export interface SteerRow extends Row {
  turnId: string;
  status: SteerStatus;
  request: TurnRequest;
  ifReturned: "report" | "queue";
  queuedTurnId?: string;
}

export interface DecisionRow extends Row {
  threadId: string;
  turnId: string;
  agentId: string;
  owner?: string;
  status: DecisionStatus;
  request: DecisionRequest;
  expiresAt: string;
  resolution?: Resolution;
  /** The answers with their secrets, until the agent has taken them. */
  sealedAnswers?: Sealed<NonNullable<Resolution["answers"]>>;
}

/** Its id is a digest of the caller, the operation and the key. */
export interface IdempotencyRow extends Row {
  inputDigest: string;
  /** Absent while the first request is still being served. */
  reply?: Sealed<{ output: unknown }>;
}

export interface TokenRow extends Row {
  /** Of the secret. A token is random, so a fast hash is enough. */
  digest: string;
  owner?: string;
  agentId?: string;
  threadId?: string;
  actor?: string;
  expiresAt: string;
}

export interface WebhookRow extends ResourceRow {
  url: string;
  types?: WebhookRecord["types"];
  status: WebhookStatus;
  secret: Sealed<string>;
  /** Each entry of the feed up to this one was sent, or has a resend. */
  sentUpTo: number;
}

export interface ResendRow extends Row, ResendRecord {
  webhookId: string;
}

/** How a workspace's files stood before a change. One that was taken before a turn has the turn's id. */
export interface CheckpointRow extends Row {
  workspaceId: string;
  snapshot: Snapshot;
}

/** What a turn changed, under the turn's id; or under its own, what an expired workspace had changed since its start. */
export interface DiffRow extends Row {
  workspaceId: string;
  turnId?: string;
  changes?: Changes;
  /** Gzipped, in base64. Absent if it was too large. */
  patch?: string;
  /** Why there are no changes to tell. */
  error?: ErrorInfo;
}

export interface Tables {
  workspaces: WorkspaceRow;
  credentials: CredentialRow;
  agents: AgentRow;
  threads: ThreadRow;
  turns: TurnRow;
  steers: SteerRow;
  decisions: DecisionRow;
  idempotency: IdempotencyRow;
  tokens: TokenRow;
  checkpoints: CheckpointRow;
  diffs: DiffRow;
  webhooks: WebhookRow;
  resends: ResendRow;
}

/** Free text lives only in these columns, because JSON escapes what a database would refuse or alter, such as NUL. */
export const JSON_COLUMNS: { readonly [Name in keyof Tables]: readonly (keyof Tables[Name])[] } = {
  workspaces: ["metadata", "spec"],
  credentials: ["metadata", "settings", "login"],
  agents: ["metadata", "config", "settings"],
  threads: ["metadata", "settings", "state", "grants", "goal", "forkedFrom"],
  turns: ["request", "suspension", "outcome", "forkPoint"],
  steers: ["request"],
  decisions: ["request", "resolution"],
  idempotency: [],
  tokens: [],
  checkpoints: ["snapshot"],
  diffs: ["changes", "error"],
  webhooks: ["metadata", "url", "types"],
  resends: ["error"],
};
