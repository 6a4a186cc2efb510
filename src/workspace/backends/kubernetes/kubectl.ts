import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { Failure, messageOf } from "../../../port/errors.ts";
import { runProgram } from "../../run-program.ts";
import { findProgram } from "../find-program.ts";
import type { KubernetesSettings } from "./options.ts";

const ANSWER_WITHIN_MS = 60_000;

export interface Call {
  readonly input?: string | Readable;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

/** The cluster's client, held to one namespace. */
export class Kubectl {
  readonly #program: string;
  readonly #options: readonly string[];

  private constructor(program: string, options: readonly string[]) {
    this.#program = program;
    this.#options = options;
  }

  static async find({ namespace, context }: KubernetesSettings): Promise<Kubectl> {
    const program = await findProgram("kubectl");
    if (!program) throw new Failure("workspace_unavailable", "kubectl is not installed.");
    return new Kubectl(program, [`--namespace=${namespace}`, ...(context ? [`--context=${context}`] : [])]);
  }

  /** Runs a command to its end, and returns its output. */
  async run(args: readonly string[], { input = "", timeoutMs = ANSWER_WITHIN_MS, signal }: Call = {}): Promise<string> {
    const options = { input, timeout: timeoutMs, cancelSignal: signal, reject: false };
    const result = await runProgram(this.#program, [...this.#options, ...args], options);
    if (!result.failed) return result.stdout;
    signal?.throwIfAborted();
    const said = result.timedOut ? `no answer within ${timeoutMs / 1000} s` : result.stderr.slice(-1000);
    throw new Failure("workspace_unavailable", `kubectl ${args[0]} failed: ${said || result.originalMessage}`);
  }

  /** In a session of its own, so that a Ctrl-C reaches the service alone. */
  start(args: readonly string[]): ChildProcessWithoutNullStreams {
    return spawn(this.#program, [...this.#options, ...args], { detached: true });
  }
}

/** Whether kubectl failed because the object does not exist, or is another by now. */
export function isGone(error: unknown): boolean {
  return /\((NotFound|Conflict)\)/.test(messageOf(error));
}
