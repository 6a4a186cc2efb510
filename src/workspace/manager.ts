import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { DroverError, Failure, messageOf } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { Backend } from "./backends/backend.ts";
import { type BackendOptions, createBackends, defaultBackends } from "./backends/index.ts";
import { removeTree, storageDir } from "./backends/storage.ts";
import type { Installer } from "./installer.ts";
import { resolvePaths } from "./resolve-spec.ts";
import type { Reveal } from "./routes/relay.ts";
import { type Heartbeat, RunningWorkspace } from "./running.ts";
import type { BackendName, WorkspaceSpec } from "./spec.ts";

export type { RunningWorkspace };

const DEFAULT_IDLE_MS = 5 * 60_000;

export interface WorkspaceManagerOptions extends BackendOptions {
  readonly dataDir: string;
  readonly installer: Installer;
  readonly log: Logger;
  /** Where no container backend works, the default is then `host`. */
  readonly allowUnisolated?: boolean;
  /** How long a workspace with no hold and no process keeps running, unless its spec says. */
  readonly idleMs?: number;
  readonly heartbeat?: Heartbeat;
  /** Asked to end the processes that an idle workspace has only for its next turn. */
  onIdle?(id: string): Promise<void>;
  /** For the credentials that a spec names. */
  readonly reveal?: Reveal;
}

/** Starts, reuses and stops this service's workspaces. */
export class WorkspaceManager {
  readonly #options: WorkspaceManagerOptions;
  readonly #backends: Readonly<Record<BackendName, Backend>>;
  readonly #running = new Map<string, RunningWorkspace>();
  /** The last start, stop or removal of each workspace, for the next one to wait on. */
  readonly #changes = new Map<string, Promise<unknown>>();
  readonly #working = new Set<BackendName>();
  #closed = false;

  constructor(options: WorkspaceManagerOptions) {
    this.#options = { ...options, dataDir: resolve(options.dataDir) };
    this.#backends = createBackends(options);
  }

  /** Checks a new workspace's spec, and returns the one to store: with its backend, and with absolute paths. */
  async resolve(spec: WorkspaceSpec): Promise<WorkspaceSpec> {
    const backend = await this.#chooseBackend(spec);
    const places = { dataDir: this.#options.dataDir, cacheDir: this.#options.installer.cacheDir };
    const resolved = await resolvePaths({ ...spec, backend }, places, this.#backends[backend].isolated);
    await this.#backends[backend].accept(resolved);
    const { defaultLimits } = this.#backends[backend];
    return defaultLimits ? { ...resolved, limits: { ...defaultLimits, ...resolved.limits } } : resolved;
  }

  /** A changed network policy applies at once. Any other change restarts the workspace when nobody holds it. */
  async open(id: string, spec: WorkspaceSpec): Promise<RunningWorkspace> {
    const reused = this.#changes.has(id) ? undefined : this.#reuse(id, spec);
    return reused ?? this.#change(id, async () => this.#reuse(id, spec) ?? this.#start(id, spec));
  }

  /** Puts a spec in force whoever holds the workspace. One that runs with it already, but for its network, runs on. */
  enforce(id: string, spec: WorkspaceSpec): Promise<void> {
    return this.#change(id, async () => {
      const workspace = this.peek(id);
      if (workspace && runsAs(workspace, spec)) workspace.renew(spec.network);
      else await workspace?.stop();
    });
  }

  peek(id: string): RunningWorkspace | undefined {
    const workspace = this.#running.get(id);
    return workspace?.alive ? workspace : undefined;
  }

  /** Resolves when all its processes are gone. Its files stay. */
  stop(id: string): Promise<void> {
    return this.#change(id, async () => this.#running.get(id)?.stop());
  }

  /** Removes all that Drover keeps for it. A directory that the user supplied stays. */
  destroy(id: string, spec?: WorkspaceSpec): Promise<void> {
    return this.#change(id, async () => {
      await this.#running.get(id)?.stop();
      for (const backend of spec?.backend ? [spec.backend] : defaultBackends(this.#options)) {
        await this.#backends[backend].destroy?.(id);
      }
      await removeTree(storageDir(this.#options.dataDir, id));
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const backend of Object.values(this.#backends)) backend.close?.();
    await Promise.all([...this.#running.keys(), ...this.#changes.keys()].map((id) => this.stop(id)));
  }

  #reuse(id: string, spec: WorkspaceSpec): RunningWorkspace | undefined {
    const workspace = this.peek(id);
    if (!workspace) return undefined;
    if (!runsAs(workspace, spec) && !workspace.held) return undefined;
    workspace.renew(spec.network);
    return workspace;
  }

  async #start(id: string, spec: WorkspaceSpec): Promise<RunningWorkspace> {
    if (this.#closed) throw new DroverError("closed", "Drover has been closed.");
    await this.#running.get(id)?.stop();
    const {
      dataDir,
      installer,
      log,
      heartbeat,
      idleMs = DEFAULT_IDLE_MS,
      onIdle,
      reveal = noCredentials,
    } = this.#options;
    const backend = this.#backends[spec.backend ?? (await this.#chooseBackend(spec))];
    const { cacheDir, installsDir } = installer;
    const container = await backend.start({ id, spec, dataDir, cacheDir, installsDir });
    const { isolated } = backend;
    const workspace = await RunningWorkspace.connect({
      ...{ id, spec, isolated, container, installer, log, dataDir, reveal, heartbeat },
      idleMs: spec.idleSeconds ? spec.idleSeconds * 1000 : idleMs,
      onIdle: async () => onIdle?.(id),
    });
    this.#running.set(id, workspace);
    void workspace.ended.then((reason) => {
      log.debug({ workspaceId: id, reason: reason.message }, "workspace ended");
      if (this.#running.get(id) === workspace) this.#running.delete(id);
    });
    return workspace;
  }

  async #chooseBackend({ backend: named, image }: WorkspaceSpec): Promise<BackendName> {
    const candidates = named ? [named] : defaultBackends(this.#options, image);
    const only = candidates.length === 1;
    const problems = [];
    for (const backend of candidates) {
      try {
        if (!this.#working.has(backend)) await this.#backends[backend].check();
        this.#working.add(backend);
        return backend;
      } catch (error) {
        problems.push(messageOf(error));
      }
    }
    if (!only && this.#options.allowUnisolated) return "host";
    throw new Failure(
      "workspace_unavailable",
      [only ? [] : "No container backend works here.", problems].flat().join(" "),
    );
  }

  #change<Result>(id: string, change: () => Promise<Result>): Promise<Result> {
    const result = (this.#changes.get(id) ?? Promise.resolve()).then(change, change).finally(() => {
      if (this.#changes.get(id) === result) this.#changes.delete(id);
    });
    this.#changes.set(id, result);
    return result;
  }
}

function runsAs(workspace: RunningWorkspace, spec: WorkspaceSpec): boolean {
  return isDeepStrictEqual({ ...workspace.spec, network: null }, { ...spec, network: null });
}

async function noCredentials(id: string): Promise<never> {
  throw new Failure("credential_missing", `There is no credential "${id}".`);
}
