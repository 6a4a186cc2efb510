import { z } from "zod";
import type { Driver } from "../port/driver.ts";
import type { Logger } from "../port/log.ts";
import type { SupervisorOptions } from "../process/supervisor.ts";
import { Timeouts } from "../resources/agent.ts";
import { parseInput } from "../resources/common.ts";
import type { Tool } from "../tools/kit.ts";
import type { OutputLimit } from "../turn/output-limit.ts";
import type { BackendOptions } from "../workspace/backends/index.ts";
import { resolvePath } from "../workspace/resolve-path.ts";
import type { InputGuard } from "./guards.ts";

export interface HostOptions extends BackendOptions {
  /** Holds the store, its encryption key and the workspaces' files. On SQLite, one Drover uses it at a time. */
  readonly dataDir: string;
  /** A `postgres://` URL. The store is then there, and this Drover is one of any number of replicas. */
  readonly database?: string;
  /** Where the other replicas reach this one. Default: the address from which it reaches the database. */
  readonly peerHost?: string;
  /** Default: any free one. */
  readonly peerPort?: number;
  /** How long a silent replica keeps its workspaces. Default: 10 s. */
  readonly leaseMs?: number;
  /** Threads that were unused for this long are deleted. Default: none are. */
  readonly retentionDays?: number;
  /** A prompt beyond it is refused with `limit_reached`. Default: no cap. */
  readonly maxTurnsPerOwner?: number;
  /** Where the CLIs are installed. Default: `drover` under `XDG_CACHE_HOME`. */
  readonly cacheDir?: string;
  /** Encrypts stored secrets. Default: generated once and kept in `dataDir`. */
  readonly encryptionKey?: string;
  /** Added to the built-in drivers. One with a built-in's name replaces it. */
  readonly drivers?: readonly Driver[];
  /** The tools that agents may name. */
  readonly tools?: readonly Tool[];
  /** The input guards that agents may name. */
  readonly guards?: Readonly<Record<string, InputGuard>>;
  /** Lets agents run on the `host` backend, which isolates nothing. */
  readonly allowUnisolated?: boolean;
  /** Whether a turn that misses its CLI starts the install. It fails with the task's id either way. Default: true. */
  readonly installMissing?: boolean;
  /** Whether an agent in use keeps a session open for its next thread. Default: true. */
  readonly standby?: boolean;
  /** For agents that set none of their own. */
  readonly timeouts?: Timeouts;
  /** For each tool result. Default: 32 KiB and 2,000 lines. */
  readonly outputLimit?: OutputLimit;
  /** CLI processes: how many may live at once, how many of them idle and for how long, and how long a start may take. */
  readonly processes?: Omit<SupervisorOptions, "log">;
  /** Default: none. */
  readonly log?: Logger;
}

export const DEFAULT_LEASE_MS = 10_000;

export const DEFAULT_TIMEOUTS: Required<Timeouts> = {
  decisionMs: 10 * 60_000,
  silenceMs: 15 * 60_000,
  toolSilenceMs: 30 * 60_000,
};

const positive = z.int().positive();
/** A timer that is set for longer fires at once. */
const TimerMs = positive.max(2 ** 31 - 1);
const HostPath = z
  .string()
  .trim()
  .min(1)
  .transform((path) => resolvePath(path));

/** What the library and the config file take in the same form. */
export const TuningOptions = z
  .object({
    installMissing: z.boolean(),
    standby: z.boolean(),
    timeouts: Timeouts,
    outputLimit: z.strictObject({ maxBytes: positive, maxLines: positive }),
    processes: z
      .strictObject({ maxProcesses: positive, maxIdle: z.int().min(0), idleMs: TimerMs, startMs: TimerMs })
      .partial(),
  })
  .partial();

const PlainOptions = TuningOptions.extend({
  dataDir: HostPath,
  cacheDir: HostPath.optional(),
  encryptionKey: z.string().min(1).optional(),
  allowUnisolated: z.boolean().optional(),
  retentionDays: z.number().min(0).max(1_000_000).optional(),
  maxTurnsPerOwner: z.int().min(0).optional(),
});

/** A `retentionDays` of -1 would delete every thread, and the text "false" would let agents out of their containers. */
export function checkOptions(options: HostOptions): HostOptions {
  return { ...options, ...parseInput(PlainOptions, options, "options") };
}
