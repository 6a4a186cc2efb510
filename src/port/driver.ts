import type { z } from "zod";
import type { Capabilities } from "./capabilities.ts";
import type { Dependency } from "./launcher.ts";
import type { PromptInput, PromptResult } from "./prompt.ts";

/** Serves one runtime end to end: its processes, its wire protocol, and the translation into Drover's events. */
export interface Driver<Settings = unknown> extends Partial<Capabilities<Settings>> {
  /** The word that users put in `runtime`. */
  readonly runtime: string;
  /** For people, such as "Claude Code". */
  readonly title: string;
  readonly caps: Caps;
  /** Checks the fields of an agent that are this runtime's own. Absent: it has none. */
  readonly settings?: z.ZodType<Settings>;
  /**
   * Runs one turn; the host never runs two of a thread at once. If the native session that `thread.state` names is
   * refused, throw `history_lost` before any output, and the host goes on from there. Any other failure keeps the state.
   */
  prompt(input: PromptInput<Settings>): Promise<PromptResult>;
}

/** What a runtime declares beyond the interfaces that it provides. */
export interface Caps {
  /** The CLI that it runs. Absent when the command comes from the agent's settings, or there is none. */
  readonly dependency?: Dependency;
  /** It cannot run without a credential, so an agent with neither one nor a `baseUrl` fails before any process starts. */
  readonly needsCredential?: boolean;
  /**
   * Where a turn's first tool can be held back until the files are recorded: in the key broker, if every tool call comes
   * through it in a vendor's own format, or by the driver, with `beforeTool`. Absent: the whole turn waits for that.
   */
  readonly toolGate?: "broker" | "driver";
  /** Its usage never has a cost, so a budget with `maxCostUsd` is refused. */
  readonly reportsNoCost?: boolean;
  /** Settings that name a host path, a URL or a command. Only the operator's token may set them. */
  readonly operatorSettings?: readonly string[];
  /** Only `fork` can copy a thread. Otherwise a thread without it is forked by giving a new session the transcript. */
  readonly forkNeedsRuntime?: boolean;
  /** `fork` can only start from the latest turn. */
  readonly forkLatestOnly?: boolean;
  /** A read command may open or replace the native session, so it waits until the thread is idle. */
  readonly readCommandsRequireIdle?: boolean;
}
