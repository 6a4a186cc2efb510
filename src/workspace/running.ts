import { createHash } from "node:crypto";
import type { RequestListener } from "node:http";
import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { withDeadline } from "../port/abort.ts";
import type { BrokerGrant, BrokerSpec } from "../port/broker.ts";
import { Failure } from "../port/errors.ts";
import type { Notice } from "../port/events.ts";
import type { LauncherResolver, Platform } from "../port/launcher.ts";
import type { Logger } from "../port/log.ts";
import type { SpawnOptions, Workspace, WorkspaceProcess } from "../port/workspace.ts";
import { Activity, disposable } from "./activity.ts";
import type { Container } from "./backends/backend.ts";
import { DEFAULT_HOME } from "./backends/layout.ts";
import { outOfMemory } from "./backends/limits.ts";
import { isWithin } from "./backends/mounts.ts";
import { pathSegment } from "./backends/storage.ts";
import type { Installer } from "./installer.ts";
import { Launchers } from "./launchers.ts";
import type { DirectSockets } from "./link/direct.ts";
import { LinkedFiles } from "./link/files.ts";
import { Link } from "./link/link.ts";
import { spawnLinked } from "./link/process.ts";
import { Snapshots } from "./link/snapshots.ts";
import { Broker, type BrokerAccess, modelRequestRoom } from "./network/broker.ts";
import { EgressProxy, proxyEnvironment } from "./network/egress.ts";
import { Loopback } from "./network/loopback.ts";
import { openRoutes } from "./routes/index.ts";
import type { Reveal } from "./routes/relay.ts";
import type { NetworkPolicy, WorkspaceSpec } from "./spec.ts";

const NOTICE_PAUSE_MS = 5000;
const START_DEADLINE_MS = 60_000;

interface Parts {
  readonly id: string;
  readonly spec: WorkspaceSpec;
  readonly isolated: boolean;
  readonly container: Container;
  readonly installer: Installer;
  readonly log: Logger;
  readonly dataDir: string;
  readonly reveal: Reveal;
  readonly idleMs: number;
  onIdle(): Promise<void>;
  readonly heartbeat?: Heartbeat;
}

interface Connection {
  readonly link: Link;
  readonly direct?: DirectSockets;
  readonly port: number;
}

/** Makes a workspace end by itself when its service has been silent, say frozen, for `silenceMs`. */
export interface Heartbeat {
  readonly beatMs: number;
  readonly silenceMs: number;
}

/** One life of a workspace, from its start to its end. A restart makes a new one, with new URLs. */
export class RunningWorkspace implements Workspace {
  readonly id: string;
  readonly spec: WorkspaceSpec;
  readonly isolated: boolean;
  readonly root: string;
  /** What its CLIs must be built for. */
  readonly platform: Platform;
  readonly files: LinkedFiles;
  readonly snapshots: Snapshots;
  /** Directories in the project that are no part of it: mounts, and on the host, Drover's own data. */
  readonly foreignPaths: readonly string[];
  readonly launchers: LauncherResolver;
  /** Resolves with the reason, once all its processes are gone. */
  readonly ended: Promise<Failure>;
  readonly #container: Container;
  readonly #link: Link;
  readonly #direct: DirectSockets | undefined;
  readonly #loopback: Loopback;
  readonly #egress: EgressProxy;
  readonly #activity: Activity;
  readonly #env: Record<string, string>;
  readonly #requestRoom = modelRequestRoom();
  readonly #homes = new Set<string>();
  readonly #listeners = new Set<(notice: Notice) => void>();
  #holds = 0;
  #processes = 0;
  #stopping = false;

  static async connect(parts: Parts): Promise<RunningWorkspace> {
    const { container } = parts;
    const link = new Link(container.pipe, container.ended);
    void link.closed.then(() => container.stop());
    const late = (): Failure => new Failure("workspace_unavailable", "The workspace did not start in time.");
    try {
      const greeting = Promise.all([
        link.call("hello", null),
        container.direct,
        link.call("makeDirectory", { path: posix.join(container.paths.homes, DEFAULT_HOME) }),
      ]);
      const [{ port }, direct] = await withDeadline(greeting, START_DEADLINE_MS, late);
      const heartbeat = parts.heartbeat ?? container.heartbeat;
      if (heartbeat) await keepAlive(link, heartbeat);
      const workspace = new RunningWorkspace(parts, { link, direct, port });
      Object.assign(workspace.#env, await openRoutes(workspace, parts.reveal));
      return workspace;
    } catch (error) {
      container.stop(late());
      await container.ended;
      throw error;
    }
  }

  private constructor(parts: Parts, { link, direct, port }: Connection) {
    const { id, spec, isolated, container, installer, log, dataDir, idleMs, onIdle } = parts;
    this.id = id;
    this.spec = spec;
    this.isolated = isolated;
    this.root = container.paths.root;
    this.platform = container.platform;
    this.#container = container;
    this.#link = link;
    this.#direct = direct;
    this.#activity = new Activity(idleMs, () => void this.#stopIfIdle(onIdle).catch(() => {}));
    this.files = new LinkedFiles(link, this.root, this.#activity);
    const foreign = isolated ? (spec.mounts ?? []).map(({ source, target = source }) => target) : [dataDir];
    this.foreignPaths = foreign
      .filter((path) => isWithin(path, this.root))
      .map((path) => posix.relative(this.root, path) || ".");
    this.snapshots = new Snapshots(link, this.#activity, container, this.foreignPaths);
    this.launchers = new Launchers({ container, link, installer, log });
    this.#egress = new EgressProxy((notice) => this.#notify(notice));
    this.#loopback = new Loopback(port, this.#egress);
    this.#env = {
      HOME: posix.join(container.paths.homes, DEFAULT_HOME),
      LANG: "C.UTF-8",
      ...container.env,
      ...(isolated ? proxyEnvironment(this.#loopback.origin) : {}),
    };
    this.ended = container.ended.finally(() => this.#activity.end());
    this.renew(spec.network);
    (direct ?? link).accept((connection) => this.#loopback.accept(connection));
    // It rejects when the workspace ends.
    if (spec.limits?.memoryMb) this.#reportMemoryKills().catch(() => {});
  }

  get networkOpen(): boolean {
    return !this.isolated || this.#egress.open;
  }

  get alive(): boolean {
    return this.#link.open && !this.#stopping;
  }

  get held(): boolean {
    return this.#holds > 0;
  }

  async spawn(options: SpawnOptions): Promise<WorkspaceProcess> {
    this.#activity.touch();
    this.#processes += 1;
    const { command, args = [], env, cwd = "." } = options;
    const complete = { command, args, env: { ...this.#env, ...env }, cwd: posix.resolve(this.root, cwd) };
    const direct = options.interactive ? this.#direct : undefined;
    const spawned = spawnLinked(this.#link, complete, { tag: this.#container.tag, limits: this.spec.limits, direct });
    const release = (): void => {
      this.#processes -= 1;
    };
    spawned.then(({ exited }) => exited).then(release, release);
    return spawned;
  }

  /** The path depends on the content, so a process that still uses an earlier version keeps it. */
  async publish(name: string, content: string, others: Readonly<Record<string, string>> = {}): Promise<string> {
    const files = Object.entries({ ...others, [name]: content });
    const digest = createHash("sha256").update(JSON.stringify(files)).digest("hex").slice(0, 24);
    const pathOf = (file: string): string => posix.join(digest, ...file.split("/").map(pathSegment));
    await Promise.all(files.map(([file, text]) => this.#container.publish(pathOf(file), text)));
    return posix.join(this.#container.paths.published, pathOf(name));
  }

  /** An agent's lasting home directory, which exists once this resolves. */
  async home(agentId: string): Promise<string> {
    const path = posix.join(this.#container.paths.homes, pathSegment(agentId));
    if (!this.#homes.has(path)) await this.files.makeDirectory(path);
    this.#homes.add(path);
    return path;
  }

  /** Marks it as in use. With no hold and no process, it stops by itself after a while. */
  hold(): Disposable {
    const use = this.#activity.use();
    this.#holds += 1;
    return disposable(() => {
      this.#holds -= 1;
      use[Symbol.dispose]();
    });
  }

  /** Opens a way to a model endpoint on which the credential is added outside the workspace. */
  grant(spec: BrokerSpec, access: BrokerAccess): BrokerGrant & Disposable {
    const broker = new Broker(spec, access, this.#requestRoom);
    const mount = this.#loopback.mount((request, response) => void broker.handle(request, response));
    return { ...mount, placeholder: broker.placeholder };
  }

  /** Serves HTTP at a secret path on the workspace's loopback. The handler sees `request.url` without that path. */
  serve(handler: RequestListener): { readonly url: string } & Disposable {
    return this.#loopback.mount(handler);
  }

  onNotice(listener: (notice: Notice) => void): Disposable {
    this.#listeners.add(listener);
    return disposable(() => this.#listeners.delete(listener));
  }

  /** Counts as a use, and puts the network policy in force. */
  renew(network: NetworkPolicy | undefined): void {
    this.#activity.touch();
    this.#egress.enforce(this.isolated ? (network ?? "none") : "none");
  }

  async stop(): Promise<void> {
    this.#container.stop(this.alive ? new Failure("workspace_unavailable", "The workspace was stopped.") : undefined);
    this.#stopping = true;
    await this.ended;
  }

  /** A process that is left has work, such as an agent's background command, so the workspace gets another while. */
  async #stopIfIdle(endSpareProcesses: () => Promise<void>): Promise<void> {
    await endSpareProcesses();
    if (this.#activity.isIdle && this.#processes === 0) await this.stop();
    else this.#activity.touch();
  }

  /** The process that the limit ends is often a command of the agent's, whose exit only the agent sees. */
  async #reportMemoryKills(): Promise<void> {
    for (let after = 0; ; await sleep(NOTICE_PAUSE_MS, undefined, { ref: false })) {
      after = await this.#link.call("memoryKills", { after });
      const { code, message } = outOfMemory(this.spec.limits);
      this.#notify({ code, message });
    }
  }

  #notify(notice: Notice): void {
    for (const listener of this.#listeners) listener(notice);
  }
}

async function keepAlive(link: Link, { beatMs, silenceMs }: Heartbeat): Promise<void> {
  const beat = (): Promise<null> => link.call("stayFor", { ms: silenceMs });
  // A beat that fails means that the workspace has ended, which is reported elsewhere.
  const timer = setInterval(() => beat().catch(() => {}), beatMs);
  void link.closed.then(() => clearInterval(timer));
  await beat();
}
