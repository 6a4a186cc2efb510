import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { DroverError, messageOf } from "../port/errors.ts";
import { silentLogger } from "../port/log.ts";
import { Registry } from "../port/registry.ts";
import { Supervisor } from "../process/supervisor.ts";
import { Timeouts } from "../resources/agent.ts";
import { applyPatch, parseInput } from "../resources/common.ts";
import type { NewFork, ThreadRecord } from "../resources/thread.ts";
import { keptSecret } from "../store/kept-secret.ts";
import { openSqlite } from "../store/sqlite.ts";
import { Vault } from "../store/vault.ts";
import { ToolGateway } from "../tools/gateway.ts";
import { DEFAULT_OUTPUT_LIMIT } from "../turn/output-limit.ts";
import { Installer } from "../workspace/installer.ts";
import { WorkspaceManager } from "../workspace/manager.ts";
import { AccountRooms } from "./account-rooms.ts";
import { Accounts } from "./accounts.ts";
import { Admission } from "./admission.ts";
import { Agents } from "./agents.ts";
import { ThreadControls } from "./controls.ts";
import { Credentials } from "./credentials.ts";
import { Decisions } from "./decisions.ts";
import { EventLog } from "./event-log.ts";
import { forkThread } from "./forks.ts";
import { Gates } from "./gates.ts";
import { Guards } from "./guards.ts";
import { Idempotency } from "./idempotency.ts";
import { Lineage } from "./lineage.ts";
import { Mounts } from "./mounts.ts";
import { DEFAULT_TIMEOUTS, type HostOptions } from "./options.ts";
import { type PerformServices, performTurn } from "./perform.ts";
import { recover } from "./recovery.ts";
import { Runner } from "./runner.ts";
import { Runtimes } from "./runtimes.ts";
import { Secrets } from "./secrets.ts";
import { Standby } from "./standby.ts";
import { Threads } from "./threads.ts";
import { Tokens } from "./tokens.ts";
import { Turns } from "./turns.ts";
import { Wakeups } from "./wakeups.ts";
import { Workspaces } from "./workspaces.ts";

/** The application, as the operations see it. */
export interface Host {
  readonly workspaces: Workspaces;
  readonly credentials: Credentials;
  readonly accounts: Accounts;
  readonly agents: Agents;
  readonly threads: Threads;
  readonly admission: Admission;
  readonly turns: Turns;
  readonly decisions: Decisions;
  readonly controls: ThreadControls;
  readonly runtimes: Runtimes;
  readonly idempotency: Idempotency;
  readonly tokens: Tokens;
  readonly lineage: Lineage;
  readonly registry: Registry;
  readonly isClosed: boolean;
  fork(request: NewFork, signal: AbortSignal): Promise<ThreadRecord>;
  /** Interrupts running turns, and resolves when every process and container is gone. Safe to repeat. */
  close(): Promise<void>;
}

/** Wires the parts together. Each names in its constructor the few services that it takes from here. */
export async function openHost(options: HostOptions): Promise<Host> {
  const { dataDir, cacheDir, log = silentLogger, outputLimit = DEFAULT_OUTPUT_LIMIT } = options;
  const { allowUnisolated = false, installMissing = true } = options;
  const timeouts = applyPatch(DEFAULT_TIMEOUTS, parseInput(Timeouts, options.timeouts ?? {}, "timeouts"));
  const registry = new Registry(options.drivers ?? []);
  const gateway = new ToolGateway({
    tools: options.tools ?? [],
    log,
    decisionTimeoutMs: timeouts.decisionMs,
    outputLimit,
  });
  await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    throw new DroverError("invalid_config", `Cannot use the data directory: ${messageOf(cause)}.`, { cause });
  });
  const vault = new Vault(options.encryptionKey ?? (await keptSecret(join(dataDir, "encryption-key"))));
  const store = await openSqlite(join(dataDir, "drover.db"));

  const wakeups = new Wakeups();
  const installer = new Installer({ cacheDir, log });
  const infrastructure = {
    ...{ store, vault, registry, gateway, installer, wakeups, log, outputLimit, allowUnisolated, installMissing },
    timeouts,
    events: new EventLog({ store, wakeups, log }),
    containers: new WorkspaceManager({ dataDir, installer, log, allowUnisolated, kubernetes: options.kubernetes }),
    supervisor: new Supervisor({ log, ...options.processes }),
    guards: new Guards(options.guards ?? {}),
    gates: new Gates(),
  };
  const accountRooms = new AccountRooms(infrastructure);
  const base = { ...infrastructure, accountRooms, secrets: new Secrets({ ...infrastructure, accountRooms }) };
  const runner: Runner = new Runner({
    ...base,
    perform: (run) => performTurn(sessions, run),
    onCompleted: (scope) => options.standby !== false && standby.prepare(scope),
  });
  const mounts = new Mounts({ ...base, activeRun: (threadId) => runner.active(threadId) });
  const sessions = { ...base, runner, mounts } satisfies PerformServices;
  const standby = new Standby(sessions);
  const credentials = new Credentials(sessions);
  const parts = {
    workspaces: new Workspaces(sessions),
    credentials,
    accounts: new Accounts({ ...sessions, credentials }),
    threads: new Threads({ ...sessions, standby }),
    admission: new Admission(sessions),
    turns: new Turns(sessions),
    decisions: new Decisions(base),
    runtimes: new Runtimes(base),
    idempotency: new Idempotency(base),
    tokens: new Tokens(base),
    lineage: new Lineage(base),
    registry,
  };

  let closed: Promise<void> | undefined;
  let isClosed = false;
  const close = async (): Promise<void> => {
    base.events.stopInsisting();
    await runner.close();
    await Promise.all([standby.close(), parts.accounts.logins.close()]);
    await base.supervisor.close();
    await Promise.all([base.containers.close(), gateway.close(), installer.close()]);
    await base.events.flushed();
    isClosed = true;
    wakeups.close();
    await store.close();
  };

  await parts.idempotency.recover();
  await parts.accounts.logins.recover();
  await recover(sessions);
  return {
    ...parts,
    agents: new Agents({ ...sessions, ...parts, standby }),
    controls: new ThreadControls({ ...sessions, ...parts }),
    get isClosed(): boolean {
      return isClosed;
    },
    fork: (request, signal) => forkThread(sessions, request, signal),
    close: () => (closed ??= close()),
  };
}
