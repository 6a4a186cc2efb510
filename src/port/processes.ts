import type { Readable, Writable } from "node:stream";
import type { BrokerGrant, BrokerSpec } from "./broker.ts";
import type { Failure } from "./errors.ts";
import type { SpawnOptions } from "./workspace.ts";

/** One agent's long-lived CLI processes. The host closes those that are idle or outdated, so drivers keep no table. */
export interface ProcessPool {
  /**
   * Leases the live process for `spec.key`, or starts it: one start runs for each key, and all who wait share it. If the
   * fingerprint changed, the old process finishes its leases while a new one starts.
   */
  lease<Client>(spec: ProcessSpec<Client>, signal?: AbortSignal): Promise<Lease<Client>>;
  /** The live process's client, if there is one. It starts nothing and keeps nothing alive. */
  peek<Client>(key: ProcessKey<Client>): Client | undefined;
}

/** Names a process among its agent's. `Client` is what its `start` returns. */
export interface ProcessKey<Client> {
  readonly name: string;
  /** Set for a process that serves one thread. It ends with the thread, and only starts once its predecessor is gone. */
  readonly threadId?: string;
  /** Never set; it carries the type. */
  readonly client?: Client;
}

export interface ProcessSpec<Client> {
  readonly key: ProcessKey<Client>;
  /** What the process was started with, as JSON. The host adds the credential, base URL, settings and launcher. */
  readonly fingerprint?: unknown;
  /** Spawns the CLI and completes its handshake. If it throws, all that it spawned is ended. */
  start(scope: ProcessScope): Promise<Client>;
  /** Asks the CLI to finish cleanly. The whole tree is ended as soon as this settles, or after three seconds. */
  stop?(client: Client): Promise<void>;
}

/** What lives exactly as long as one supervised process. */
export interface ProcessScope {
  /** Aborts, with a `Failure`, when the start times out or the process is closed or exits. */
  readonly signal: AbortSignal;
  /** Resolves when the process and all its descendants are gone. */
  readonly gone: Promise<void>;
  /** The first process spawned is the CLI: its exit ends the scope. `HOME` is the agent's. */
  spawn(options: SpawnOptions): Promise<AgentProcess>;
  /** The grant works only while the process starts, is leased or is held. */
  broker(spec: BrokerSpec): Promise<BrokerGrant>;
  /** Keeps the process alive and its grants working, for work that outlasts a prompt. */
  hold(): Disposable;
  /** Puts off reporting the CLI's exit until its output has been handled. `connectLines` and `connectRpc` call it. */
  drainFirst(reading: Promise<unknown>): void;
  /** Takes no new lease, and closes once it is neither leased nor held. A thread's next process waits for no hold. */
  retire(): void;
  /** Closes now, whoever is using it, and resolves when the whole tree is gone. */
  close(reason?: Failure): Promise<void>;
}

export interface AgentProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Resolves with why it ended: its exit status and the tail of its stderr, or the reason it was closed for. */
  readonly exited: Promise<Failure>;
  /** The last 8 KiB of its stderr so far, without colour codes. */
  stderrTail(): string;
}

/** Keeps a process alive until disposed: `using lease = await processes.lease(spec)`. */
export interface Lease<Client> extends Disposable {
  readonly client: Client;
  readonly scope: ProcessScope;
}
