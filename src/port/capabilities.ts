import type { AgentContext, ThreadContext } from "./context.ts";
import type { Account, Command, CommandCall, CommandResult, Goal, ModelOption, ModeMenu, Quota } from "./controls.ts";
import type { ApprovalOutcome, QuestionOutcome } from "./decisions.ts";
import type { JsonObject } from "./json.ts";
import type { PromptInput, PromptResult, TurnInput, TurnResult } from "./prompt.ts";

/**
 * Everything optional that a runtime can do. A driver has a capability by providing its interface. Where only some
 * agents of a runtime offer it, the method throws `unsupported` for the others.
 */
export interface Capabilities<Settings = unknown> {
  readonly steering: SteeringProvider;
  readonly standby: StandbyProvider<Settings>;
  readonly resume: Resumer<Settings>;
  readonly fork: ThreadForker<Settings>;
  readonly erasure: SessionEraser<Settings>;
  readonly compaction: Compactor<Settings>;
  readonly modes: ModeProvider<Settings>;
  readonly planMode: PlanModeProvider<Settings>;
  readonly goals: GoalProvider<Settings>;
  readonly commands: CommandProvider<Settings>;
  readonly models: ModelCatalogProvider<Settings>;
  readonly login: DeviceLoginProvider<Settings>;
  readonly account: AccountReader<Settings>;
  readonly signOut: AuthPurger<Settings>;
  readonly quota: QuotaReader<Settings>;
}

export type CapabilityName = keyof Capabilities;

export interface SteeringProvider {
  /** Whether such a turn will open its `steering`. */
  accepts(turn: { readonly command?: CommandCall }): boolean;
}

export interface StandbyProvider<Settings> {
  /** Opens the thread's process and session ahead of its first prompt. It calls no model and saves no state. */
  open(thread: ThreadContext<Settings>, signal: AbortSignal): Promise<void>;
  /** Frees the thread's session, if one is open on a shared process. It starts nothing. */
  release(thread: ThreadContext<Settings>): Promise<void>;
}

export interface Resumer<Settings> {
  /** Goes on with a turn that `prompt` or `resume` suspended, perhaps in another process of the service. */
  resume(input: PromptInput<Settings>, decided: Resumption): Promise<PromptResult>;
}

export interface Resumption {
  readonly checkpoint: JsonObject;
  readonly outcome: ApprovalOutcome | QuestionOutcome;
}

export interface ThreadForker<Settings> {
  /** Returns the state for `target`. It never names the source's native session as its own. */
  fork(request: ForkRequest<Settings>): Promise<JsonObject>;
}

export interface ForkRequest<Settings> {
  /** Its `state` is as it stood when the chosen turn ended. */
  readonly source: ThreadContext<Settings>;
  readonly target: ThreadContext<Settings>;
  /** From the last turn to keep. Absent: keep everything. */
  readonly anchor?: string;
  readonly signal: AbortSignal;
}

/** Removes what a runtime has stored of deleted threads. */
export interface SessionEraser<Settings> {
  /** The ids of the native sessions that a thread's state names. */
  sessionsOf(state: JsonObject): string[];
  /** They are closed, no thread names them any more, and a fork's comes before its source's. Some may be gone already. */
  erase(agent: AgentContext<Settings>, sessions: readonly string[], signal: AbortSignal): Promise<void>;
}

export interface Compactor<Settings> {
  /** Resolves when the runtime has finished. A lost session throws `history_lost`: never compact a replacement. */
  compact(input: TurnInput<Settings>): Promise<TurnResult>;
}

export interface ModeProvider<Settings> {
  /** A function where only the agent knows its modes. The host checks and stores the choice; the next turn applies it. */
  readonly menu: ModeMenu | ModeReader<Settings>["read"];
}

/** Declared as a method, so that a driver with its own settings still counts as a `Driver`. */
interface ModeReader<Settings> {
  read(thread: ThreadContext<Settings>, signal: AbortSignal): Promise<ModeMenu>;
}

export interface PlanModeProvider<Settings> {
  /** Whether this agent honours `thread.planMode`. In it, whatever could change a file is refused or asked about. */
  offered(thread: ThreadContext<Settings>, signal: AbortSignal): Promise<boolean>;
}

/** Structured goals. The `goal` turn command sets one, and resumes it when its argument is `resume`. */
export interface GoalProvider<Settings> {
  /** Starts no process and keeps none alive. */
  read(thread: ThreadContext<Settings>): Promise<Goal | undefined>;
  /** May be called while the goal's turn runs. */
  control(thread: ThreadContext<Settings>, action: "pause" | "clear", signal: AbortSignal): Promise<void>;
}

/** The command vocabulary. `turn` commands run through `prompt`, and `operation` commands through `compaction`. */
export interface CommandProvider<Settings> {
  list(thread: ThreadContext<Settings>, signal: AbortSignal): Promise<Command[]>;
  read(thread: ThreadContext<Settings>, call: CommandCall, signal: AbortSignal): Promise<CommandResult>;
}

export interface ModelCatalogProvider<Settings> {
  list(agent: AgentContext<Settings>, signal: AbortSignal): Promise<ModelOption[]>;
}

/**
 * Signing in without a browser on the server. These methods, and those of `account`, `signOut` and `quota`, get the
 * credential's private workspace as `agent`: no prompt ever runs there, so the CLI may keep its tokens in `agent.home`.
 */
export interface DeviceLoginProvider<Settings> {
  /** The vendor's hosts: all that the private workspace may reach. */
  hosts(settings: Settings): readonly string[];
  /** The login's files, relative to `agent.home`. The host keeps them encrypted, and puts them back for each call. */
  files(settings: Settings): readonly string[];
  /** Aborting `signal` cancels the sign-in. */
  start(agent: AgentContext<Settings>, signal: AbortSignal): Promise<DeviceLogin>;
  /**
   * The token for the broker. With `refresh`, the CLI renews it first, and `auth_required` says that it no longer can.
   * The host never runs two calls for one credential at once. Without this method, the login's files have to be copied
   * into each agent's home, where a prompt can read them, and the user must opt in to that.
   */
  token?(agent: AgentContext<Settings>, options: { refresh: boolean; signal: AbortSignal }): Promise<SignInToken>;
}

export interface DeviceLogin {
  /** Absent for a method that needs no person. */
  readonly verificationUrl?: string;
  readonly userCode?: string;
  /** Present where the person pastes a code back instead of confirming one. */
  readonly submitCode?: (code: string) => Promise<void>;
  /** Resolves once the login's files are written. */
  readonly done: Promise<void>;
}

export interface SignInToken {
  readonly accessToken: string;
  readonly expiresAt?: Date;
  /** Facts that are no secret. Agents get them as `credential.claims`. */
  readonly claims?: JsonObject;
}

export interface AccountReader<Settings> {
  read(agent: AgentContext<Settings>, signal: AbortSignal): Promise<Account>;
}

export interface AuthPurger<Settings> {
  /** Revokes the sign-in with the vendor. The host then ends the processes and deletes the files. */
  signOut(agent: AgentContext<Settings>, signal: AbortSignal): Promise<void>;
}

export interface QuotaReader<Settings> {
  /** Throws `quota_unavailable` where the account reports none. */
  read(agent: AgentContext<Settings>, signal: AbortSignal): Promise<Quota>;
}
