import { setMaxListeners } from "node:events";
import { withDeadline } from "../port/abort.ts";
import type { BrokerGrant, BrokerSpec } from "../port/broker.ts";
import { deferred } from "../port/deferred.ts";
import { Failure, messageOf } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { AgentProcess, ProcessScope } from "../port/processes.ts";
import type { SpawnOptions, Workspace, WorkspaceProcess } from "../port/workspace.ts";
import { StderrTail } from "./stderr-tail.ts";

const STOP_MS = 3000;
const DRAIN_MS = 3000;

/** Whose processes a pool runs, and where. */
export interface ProcessOwner {
  readonly agentId: string;
  readonly workspace: Pick<Workspace, "id" | "spawn">;
  readonly home: string;
  /** Changes when the agent's processes must be replaced. */
  readonly fingerprint: string;
  grant(spec: BrokerSpec, active: () => boolean): (BrokerGrant & Disposable) | Promise<BrokerGrant & Disposable>;
}

/** The scope's side of its supervision. */
export interface ScopeOptions extends Pick<ProcessScope, "hold" | "retire"> {
  readonly name: string;
  readonly owner: ProcessOwner;
  readonly log: Logger;
  /** Whether its grants work now. */
  active(): boolean;
  /** Asks the CLI to finish. */
  stop(): Promise<void> | undefined;
}

/** Owns what one supervised process has spawned and been granted, and ends it all together. */
export class Scope implements ProcessScope {
  readonly #options: ScopeOptions;
  readonly #ending = new AbortController();
  readonly #gone = deferred();
  readonly #children: Promise<WorkspaceProcess | undefined>[] = [];
  readonly #grants: Disposable[] = [];
  readonly #readings: Promise<unknown>[] = [];
  #cliStderr?: StderrTail;
  #cliExited = false;

  readonly signal: AbortSignal = this.#ending.signal;
  readonly gone = this.#gone.promise;

  constructor(options: ScopeOptions) {
    this.#options = options;
    // Every thread of a shared process may listen.
    setMaxListeners(0, this.signal);
  }

  /** False a little before `signal` aborts, while the last output of a CLI that exited is handled. */
  get alive(): boolean {
    return !this.#cliExited && !this.signal.aborted;
  }

  async spawn(options: SpawnOptions): Promise<AgentProcess> {
    this.signal.throwIfAborted();
    const { workspace, home } = this.#options.owner;
    const spawning = workspace.spawn({ ...options, interactive: true, env: { HOME: home, ...options.env } });
    this.#children.push(spawning.catch(() => undefined));
    const child = await spawning;
    const stderr = new StderrTail(child);
    this.#cliStderr ??= stderr;
    // A write that races the exit breaks the pipe, and the exit says why.
    child.stdin.on("error", () => {});
    const exited = this.#watch(child, stderr);
    return { stdin: child.stdin, stdout: child.stdout, exited, stderrTail: () => stderr.text };
  }

  async broker(spec: BrokerSpec): Promise<BrokerGrant> {
    const grant = await this.#options.owner.grant(spec, () => this.alive && this.#options.active());
    if (this.signal.aborted) grant[Symbol.dispose]();
    this.signal.throwIfAborted();
    this.#grants.push(grant);
    return grant;
  }

  hold(): Disposable {
    return this.#options.hold();
  }

  retire(): void {
    this.#options.retire();
  }

  drainFirst(reading: Promise<unknown>): void {
    this.#readings.push(reading);
  }

  close(reason?: Failure): Promise<void> {
    if (!this.signal.aborted) {
      this.#ending.abort(reason ?? new Failure("process_exited", `The ${this.#options.name} process was closed.`));
      void this.#tearDown().finally(this.#gone.resolve);
    }
    return this.gone;
  }

  /** Closes it for taking too long to start. */
  timeOut(ms: number): void {
    const sentence = `The ${this.#options.name} process did not start within ${ms / 1000} s.`;
    void this.close(new Failure("runtime_stalled", this.#cliStderr?.quoteAfter(sentence) ?? sentence));
  }

  async #watch(child: WorkspaceProcess, stderr: StderrTail): Promise<Failure> {
    const exit = await child.exited;
    const isCli = stderr === this.#cliStderr;
    this.#cliExited ||= isCli;
    const drained = stderr.ended.then(() => Promise.all(isCli ? this.#readings : []));
    await this.#attempt("read the last output", () => drained, DRAIN_MS);
    const failure: Failure = this.signal.aborted ? this.signal.reason : stderr.explain(this.#options.name, exit);
    if (isCli) void this.close(failure);
    return failure;
  }

  async #tearDown(): Promise<void> {
    for (const grant of this.#grants) grant[Symbol.dispose]();
    if (!this.#cliExited) await this.#attempt("stop cleanly", this.#options.stop, STOP_MS);
    await Promise.all(this.#children.map((child) => this.#attempt("end the tree", async () => (await child)?.kill())));
  }

  /** No step of an ending may keep the later ones from running. */
  async #attempt(step: string, work: () => Promise<unknown> | undefined, ms?: number): Promise<void> {
    try {
      const done = Promise.resolve(work());
      await (ms === undefined ? done : withDeadline(done, ms, () => new Error("It took too long.")));
    } catch (error) {
      this.#options.log.debug({ process: this.#options.name, error: messageOf(error) }, `Could not ${step}`);
    }
  }
}
