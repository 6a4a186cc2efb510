import { silentLogger } from "../port/log.ts";
import { Registry } from "../port/registry.ts";
import { Supervisor } from "../process/supervisor.ts";
import { applyPatch, parseInput } from "../resources/common.ts";
import type { NewFork, ThreadRecord } from "../resources/thread.ts";
import type { UsageTable } from "../store/usage-table.ts";
import { traceTurn } from "../telemetry/tracing.ts";
import { ToolGateway } from "../tools/gateway.ts";
import { DEFAULT_OUTPUT_LIMIT } from "../turn/output-limit.ts";
import { KubernetesOptions } from "../workspace/backends/index.ts";
import { Installer } from "../workspace/installer.ts";
import { WorkspaceManager } from "../workspace/manager.ts";
import { AccountRooms } from "./account-rooms.ts";
import { Accounts } from "./accounts.ts";
import { Admission } from "./admission.ts";
import { Agents } from "./agents.ts";
import { ChangeTracker } from "./changes/tracker.ts";
import { keepRunning } from "./chores.ts";
import { ThreadControls } from "./controls.ts";
import { Credentials } from "./credentials.ts";
import { Decisions } from "./decisions.ts";
import { EventLog } from "./event-log.ts";
import { Feeds } from "./feeds.ts";
import { forkThread } from "./forks.ts";
import { Gates } from "./gates.ts";
import { Guards } from "./guards.ts";
import { Idempotency } from "./idempotency.ts";
import { Lifecycle } from "./lifecycle.ts";
import { Lineage } from "./lineage.ts";
import { Mounts } from "./mounts.ts";
import type { Load, TurnObserver } from "./observers.ts";
import { openData } from "./open-data.ts";
import { checkOptions, DEFAULT_LEASE_MS, DEFAULT_TIMEOUTS, type HostOptions } from "./options.ts";
import { type PerformServices, performTurn } from "./perform.ts";
import { recoverTurns } from "./recovery.ts";
import { dutiesOf } from "./replicas/duties.ts";
import { leaseTiming } from "./replicas/presence.ts";
import { Replicas } from "./replicas/replicas.ts";
import { Restarts } from "./restarts.ts";
import { enforceRetention } from "./retention.ts";
import { Runner } from "./runner.ts";
import { Runtimes } from "./runtimes.ts";
import { Secrets } from "./secrets.ts";
import { Standby } from "./standby.ts";
import { Threads } from "./threads.ts";
import { Tokens } from "./tokens.ts";
import { Turns } from "./turns.ts";
import { Wakeups } from "./wakeups.ts";
import { sendWebhooks } from "./webhooks/sender.ts";
import { Webhooks } from "./webhooks/webhooks.ts";
import { removeExpired } from "./workspace-expiry.ts";
import { tokenReader } from "./workspace-setup.ts";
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
  readonly feeds: Feeds;
  readonly webhooks: Webhooks;
  readonly usage: UsageTable;
  readonly observers: Set<TurnObserver>;
  readonly lifecycle: Lifecycle;
  /** Absent on SQLite. */
  readonly replicas?: Replicas;
  load(): Load;
  fork(request: NewFork, signal: AbortSignal): Promise<ThreadRecord>;
}

/** Wires the parts together. Each names in its constructor the few services that it takes from here. */
export async function openHost(given: HostOptions): Promise<Host> {
  const options = checkOptions(given);
  const { dataDir, cacheDir, log = silentLogger, outputLimit = DEFAULT_OUTPUT_LIMIT } = options;
  const { allowUnisolated = false, installMissing = true, leaseMs = DEFAULT_LEASE_MS, maxTurnsPerOwner } = options;
  const timeouts = applyPatch(DEFAULT_TIMEOUTS, options.timeouts ?? {});
  const kubernetes = parseInput(KubernetesOptions.optional(), options.kubernetes, "kubernetes");
  const registry = new Registry(options.drivers ?? []);
  const gateway = new ToolGateway({
    tools: options.tools ?? [],
    log,
    decisionTimeoutMs: timeouts.decisionMs,
    outputLimit,
  });
  const data = await openData(options);
  const { store } = data;

  const wakeups = new Wakeups();
  const installer = new Installer({ cacheDir, log });
  const supervisor = new Supervisor({ log, ...options.processes });
  const containers = new WorkspaceManager({
    ...{ dataDir, installer, log, allowUnisolated, kubernetes },
    heartbeat: store.shared && leaseTiming(leaseMs),
    idleMs: options.processes?.idleMs,
    onIdle: (id) => supervisor.closeIdle(({ workspaceId }) => workspaceId === id),
    reveal: tokenReader(data),
  });
  const infrastructure = {
    ...data,
    ...{ registry, gateway, installer, wakeups, log, outputLimit, allowUnisolated, installMissing },
    timeouts,
    events: new EventLog({ store, wakeups, log }),
    containers,
    supervisor,
    tracker: new ChangeTracker({ store, containers, log }),
    guards: new Guards(options.guards ?? {}),
    gates: new Gates(),
    observers: new Set([traceTurn]),
    feeds: new Feeds({ store, wakeups }),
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
  const replicas: Replicas | undefined =
    store.shared &&
    new Replicas({
      ...base,
      shared: store.shared,
      leaseMs,
      duties: dutiesOf({ ...sessions, standby, logins: () => parts.accounts.logins }),
      onLost: () => lifecycle.abandon(),
    });
  const restarts = new Restarts({ ...base, replicas });
  const credentials = new Credentials({ ...sessions, restarts });
  const parts = {
    workspaces: new Workspaces({ ...sessions, dataDir }),
    credentials,
    accounts: new Accounts({ ...sessions, credentials, replicas }),
    threads: new Threads({ ...sessions, standby }),
    admission: new Admission({ ...sessions, maxTurnsPerOwner }),
    turns: new Turns(sessions),
    decisions: new Decisions(base),
    runtimes: new Runtimes(base),
    idempotency: new Idempotency(base),
    tokens: new Tokens(base),
    lineage: new Lineage(base),
    webhooks: new Webhooks(base),
    registry,
  };

  const users = [standby, parts.accounts.logins, base.tracker];
  const lifecycle = new Lifecycle({ ...sessions, replicas, users, providers: [gateway, installer] });

  // Among replicas, each workspace is recovered by the one that takes its lease.
  if (!replicas) {
    await parts.idempotency.recover();
    await parts.accounts.logins.recover();
    await recoverTurns(sessions, { goOn: true });
  }
  lifecycle.startChores([
    (signal) => keepRunning(() => sendWebhooks(base, signal), { what: "Sending webhooks", log, signal }),
    (signal) => removeExpired({ ...base, ...parts, replicas }, signal),
    (signal) =>
      keepRunning(() => parts.workspaces.leftovers.remove(), {
        what: "Removing leftovers",
        log,
        signal,
        everyMs: 3_600_000,
      }),
    (signal) => enforceRetention({ ...sessions, ...parts, replicas }, { days: options.retentionDays, signal }),
  ]);
  return {
    ...parts,
    agents: new Agents({ ...sessions, ...parts, standby, restarts }),
    controls: new ThreadControls({ ...sessions, ...parts }),
    ...{ feeds: base.feeds, usage: store.usage, observers: base.observers, lifecycle, replicas },
    load: () => ({ turns: runner.where(() => true).length, processes: base.supervisor.stats() }),
    fork: (request, signal) => forkThread(sessions, request, signal),
  };
}
