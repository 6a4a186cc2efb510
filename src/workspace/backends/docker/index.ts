import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Failure } from "../../../port/errors.ts";
import type { Platform } from "../../../port/launcher.ts";
import { joinPipe } from "../../bridge/pipe.ts";
import type { BridgeOptions } from "../../bridge/protocol.ts";
import { Limits, type WorkspaceSpec } from "../../spec.ts";
import type { Backend, Container, ContainerPlan } from "../backend.ts";
import { LENT_NODE } from "../borrowed-node.ts";
import { deathOf } from "../child.ts";
import { withDiskGuard } from "../disk-guard.ts";
import { writeEtc } from "../etc.ts";
import { withGitGuard } from "../git/guard.ts";
import type { Pin } from "../git/pins.ts";
import { bridgeFile, INSIDE, SYSTEM_PATH } from "../layout.ts";
import { MEMORY_EVENTS, outOfMemory, unenforceable } from "../limits.ts";
import { planMounts } from "../mounts.ts";
import { prepareStorage, type Storage, writeReadable } from "../storage.ts";
import { runArguments } from "./arguments.ts";
import { confine } from "./confine.ts";
import { type Engine, findEngine } from "./engine.ts";
import { identityOf, userArguments } from "./identity.ts";
import { findImage } from "./image.ts";
import { lendNode } from "./lent-node.ts";
import { labelsFor, reap, remove, takeOver } from "./reap.ts";

const KILLED = 137;

/** Docker or Podman, through its command-line client. The engine must see the service's files at the same paths. */
export class DockerBackend implements Backend {
  readonly isolated = true;
  #engine?: Engine;
  #reaped?: Promise<void>;

  async check(): Promise<Platform> {
    this.#engine = await findEngine();
    return this.#engine.platform;
  }

  async accept({ image, limits = {} }: WorkspaceSpec): Promise<void> {
    const engine = await this.#connect();
    const lacking = Limits.keyof().options.find((name) => limits[name] !== undefined && !engine.enforces[name]);
    if (lacking) throw unenforceable(lacking, "the engine has no cgroup controller for it");
    await findImage(engine, image);
  }

  async start(plan: ContainerPlan): Promise<Container> {
    const engine = await this.#connect();
    this.#reaped ??= reap(engine, plan).catch(() => {});
    await Promise.all([this.#reaped, takeOver(engine, plan)]);
    const storage = await prepareStorage(plan, { dropRoot: true });
    return withDiskGuard(storage, await withGitGuard(plan, storage, (pins) => run(engine, plan, storage, pins)));
  }

  async #connect(): Promise<Engine> {
    this.#engine ??= await findEngine();
    return this.#engine;
  }
}

async function run(engine: Engine, plan: ContainerPlan, storage: Storage, pins: readonly Pin[]): Promise<Container> {
  const { limits = {} } = plan.spec;
  const image = await findImage(engine, plan.spec.image);
  const identity = identityOf(engine, storage.owner);
  const shell = image.node ? "/bin/bash" : "/bin/sh";
  // The engine may see the data directory and not Drover's own files.
  const bridge = { source: join(storage.system, "bridge.cjs"), target: INSIDE.bridge };
  const [confinement, etc, lent] = await Promise.all([
    confine(engine, storage.system),
    writeEtc(storage.system, identity, shell),
    image.node ? [] : lendNode(engine, plan.cacheDir).then((source) => [{ source, target: INSIDE.node }]),
    writeReadable(bridge.source, await readFile(bridgeFile(), "utf8")),
  ]);

  const tag = randomUUID();
  const name = `drover-${plan.id}-${tag.slice(0, 8)}`;
  const options: BridgeOptions = { memoryEvents: limits.memoryMb ? MEMORY_EVENTS : undefined };
  const args = runArguments(engine, {
    name,
    labels: labelsFor(plan),
    user: userArguments(engine, identity),
    confinement,
    limits,
    mounts: await planMounts({ plan, storage, pins, system: [...etc, ...lent, bridge] }),
    image: image.name,
    command: [...(image.node ? [image.node] : LENT_NODE), INSIDE.bridge, JSON.stringify(options)],
  });
  // Podman 4.3 leaves a file named "oom" in the directory that it was started in.
  const client = spawn(engine.program, args, { cwd: storage.system, detached: true });
  let stopReason: Failure | undefined;
  let removal: Promise<void> | undefined;
  return {
    pipe: joinPipe(client.stdout, client.stdin),
    tag,
    platform: engine.platform,
    paths: INSIDE,
    env: { SHELL: shell, USER: "agent", ...image.env, PATH: `${image.env.PATH ?? SYSTEM_PATH}:${INSIDE.node}/bin` },
    ended: deathOf(client).then(async (death) => {
      // A container outlives a client that was killed.
      removal ??= remove(engine, name);
      await removal;
      return stopReason ?? (client.exitCode === KILLED && limits.memoryMb ? outOfMemory(limits) : death);
    }),
    stop(reason): void {
      stopReason ??= reason;
      client.stdin.destroy();
      removal ??= remove(engine, name);
    },
    publish: (path, content) => writeReadable(join(storage.published, path), content),
  };
}
