import type { ContentBlock, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type {
  AgentContext,
  ApprovalOutcome,
  BrokerFault,
  BrokerGrant,
  BrokerSpec,
  Command,
  Dependency,
  Failure,
  JsonObject,
  Launcher,
  Notice,
  PromptInput,
  RpcError,
  SpawnOptions,
  ThreadContext,
  TurnResult,
} from "agent-drover/driver";
import type { Choices } from "./choices.ts";
import type { AcpConnection } from "./connection.ts";
import type { AcpSession } from "./session.ts";
import type { ToolContext, ToolView } from "./translate/tool-view.ts";
import type { AcpTurn } from "./turn.ts";
import type { PromptReply, ToolCall } from "./wire.ts";

/** What the ACP core must be told of one kind of agent. Beyond `runtime` and `launch`, plain ACP is the default. */
export interface AcpExtension<Settings = unknown> {
  readonly runtime: string;

  /** The CLI to find before `launch`. */
  dependency?(agent: AgentContext<Settings>): Dependency | undefined;
  /** Prepares the agent's files, and says what to spawn. */
  launch(launch: Launch<Settings>): Promise<SpawnOptions>;
  /** What `launch` depends on, beyond the settings, credential, launcher, `projectConfig` and the network's state. */
  fingerprint?(agent: AgentContext<Settings>, thread?: ThreadContext<Settings>): unknown;
  /** Whether the agent keeps sessions apart, so that one process may serve all threads. */
  sharesProcess?(agent: AgentContext<Settings>): boolean;
  /** While none of the agent's processes is up, one starts alone, and the others wait for its handshake. */
  readonly startsAloneWhenCold?: boolean;
  /** Whether to offer the client's file and terminal methods. Default: no, as the agent is in the workspace itself. */
  usesClientTools?(agent: AgentContext<Settings>): boolean;
  /** Runs after `initialize`, before any session is opened. */
  connected?(connection: AcpConnection, agent: AgentContext<Settings>): Promise<void>;

  /** Runs just before a session is created or restored, for files that the agent reads then. */
  prepareSession?(thread: ThreadContext<Settings>): Promise<void>;
  /** The `_meta` for creating or restoring the thread's session. When it changes, the session is closed and restored. */
  sessionMeta?(thread: ThreadContext<Settings>, connection: AcpConnection): JsonObject;
  /** `launch` or `sessionMeta` delivers the standing instructions, so the core doesn't. */
  readonly deliversInstructions?: boolean;
  /** `launch` gives a thread's own process the tool mount, so the core doesn't. */
  readonly mountsTools?: boolean;
  /** The native model, effort and mode for a turn. One that is absent goes back to what the session began with. */
  choose?(standard: Choices, thread: ThreadContext<Settings>, session: AcpSession): Choices;
  /** The commands that users may run, given those that the agent advertises. */
  commands?(advertised: readonly Command[]): Command[];
  /** Called once for each opening of a session, before any of its messages. */
  attach?(session: AcpSession): SessionHooks;

  /** The agent takes images although its handshake says otherwise. */
  readonly acceptsImages?: boolean;
  /** Improves on the standard reading of a call. It is pure, and runs at each update, with all updates merged. */
  viewTool?(call: ToolCall, standard: ToolView, context: ToolContext): ToolView;
  /** Answers a permission request with no card. Nothing: the host decides. */
  rule?(view: ToolView, session: AcpSession): ApprovalOutcome | undefined;
  /** Amends the reply to a permission request that was not approved. */
  refusal?(standard: RequestPermissionResponse, outcome: ApprovalOutcome): RequestPermissionResponse;
  /** Nothing: the standard reading of the error. */
  classify?(error: RpcError): Failure | undefined;
  /** Whether a fault that the broker saw fails this session's turn. Default: it fails every turn of the process. */
  faultConcerns?(fault: BrokerFault, session: AcpSession): boolean;
}

export interface Launch<Settings = unknown> {
  readonly agent: AgentContext<Settings>;
  /** Present when the process will serve this thread alone. */
  readonly thread?: ThreadContext<Settings>;
  /** Present when the extension has a `dependency`. */
  readonly launcher?: Launcher;
  /** A grant whose faults fail the running turns. */
  broker(spec: Omit<BrokerSpec, "onFault">): Promise<BrokerGrant>;
  /** Adds a notice to each prompt that the process serves. */
  notice(notice: Notice): void;
}

/** An extension's part in one open session. It is the place for state that lasts as long as the session is open. */
export interface SessionHooks {
  /**
   * The hooks call `session.beginAgentTurn` themselves. Otherwise the core begins one at output that no prompt asked
   * for, and ends it when the agent falls quiet.
   */
  readonly marksAgentTurns?: boolean;
  /** The hooks call `turn.spend` themselves, so the tokens and the cost that ACP reports are left out. */
  readonly countsUsage?: boolean;
  /** Awaited after the session is created or restored, before its first use. */
  opened?(signal: AbortSignal): Promise<void>;
  /** Sees each notification of the session and its children first, `session/update` included. True: it is dealt with. */
  onNotification?(method: string, params: JsonObject): boolean;
  /** Sees each request of the session and its children first. Nothing: the core answers, or refuses the method. */
  onRequest?(method: string, params: JsonObject, signal: AbortSignal): Promise<unknown> | undefined;
  /** Runs the native part of a prompt. Default: `run.finish(await run.send())`. An `RpcError` is classified for you. */
  prompt?(run: PromptRun): Promise<TurnResult>;
  /** Runs the native part of a compaction. Default: the agent's `compact` or `compress` command. */
  compact?(): Promise<TurnResult>;
}

export interface PromptRun {
  readonly input: PromptInput;
  /** When its signal aborts, the core sends `session/cancel` and gives the hook a few seconds to settle. */
  readonly turn: AcpTurn;
  /** The prompt or command, with its context and images. */
  readonly blocks: readonly ContentBlock[];
  /** Sends `session/prompt`. It may be called more than once. */
  send(options?: { readonly blocks?: readonly ContentBlock[]; readonly meta?: JsonObject }): Promise<PromptReply>;
  /** Reports the reply's standard `usage`, and translates its stop reason. */
  finish(reply: PromptReply): TurnResult;
}
