/** The types that the embedded library and the client share. */

export type { CanonicalTools, FileChange } from "../port/canonical-tools.ts";
export type { Account, Command, Goal, Mode, ModelOption, Quota } from "../port/controls.ts";
export type { Answer, Question } from "../port/decisions.ts";
export type { ErrorCode, ErrorInfo, FailureKind } from "../port/errors.ts";
export type { EventOf, Notice, StopReason, StoredEvent, StreamEvent } from "../port/events.ts";
export type { Message, MessagePart } from "../port/messages.ts";
export type { Usage } from "../port/usage.ts";
export type { Page } from "../resources/common.ts";
export type { Login } from "../resources/credential.ts";
export type { DecisionRecord } from "../resources/decision.ts";
export type { ModelCatalog, RuntimeRecord } from "../resources/runtime.ts";
export type { Controls } from "../resources/thread.ts";
export type { SteerRecord, TurnRecord, TurnStatus, TurnSummary } from "../resources/turn.ts";
export type { ChangedFile, Changes } from "../resources/workspace-changes.ts";
export type { ExecEvent, ExecResult, FileRecord } from "../resources/workspace-files.ts";
export type { Content } from "./bytes.ts";
export type { Agent } from "./handles/agent.ts";
export type { Credential } from "./handles/credential.ts";
export type { Drover } from "./handles/drover.ts";
export type { PromptOptions, Thread } from "./handles/thread.ts";
export type { Turn } from "./handles/turn.ts";
export type { Workspace } from "./handles/workspace.ts";
export type { Input, Output } from "./operations/index.ts";
export type { RequestOptions } from "./transport.ts";
