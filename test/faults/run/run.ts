import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { descendantsOf } from "../../support/serve.ts";
import { beyond, commandOf, descriptorsOf, whatStays } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { mountSmallDisk } from "../support/small-disk.ts";
import { RUNTIMES, startFickleModel } from "./model.ts";
import { seededRandom } from "./random.ts";
import { readBack } from "./read-back.ts";
import { createSaboteur } from "./saboteur.ts";
import { OPERATIONS, Users } from "./users.ts";

const DISK_MB = 768;
/** Of every eleven faults, ten are kills. */
const FAULTS = ["cli", "bridge", "disk", "service", "cli", "cli", "bridge", "cli", "service", "cli", "bridge"];
const MAX_OPEN_TURNS = 5;
const PATIENCE_MS = 90_000;

/** Plays a seeded run, and returns the evidence: what the users were told, what is stored, and what was left behind. */
export async function playFaultRun({ seed, operations, kills }) {
  const disk = await mountSmallDisk(DISK_MB);
  const service = await startService({ dataDir: `${disk.path}/data`, enter: disk.enter });
  const before = { mounts: disk.mounts(), descriptors: descriptorsOf(service.pid()) };
  const { drover } = service;
  const users = new Users(drover);
  const heard = new Map<string, number>();
  const models = await Promise.all(RUNTIMES.map((runtime) => startFickleModel(runtime, heard)));
  const agents = [];
  for (const model of models) agents.push(await drover.createAgent({ ...model.agent, timeouts: { decisionMs: 4000 } }));
  for (const agent of [...agents, ...agents]) users.follow(await agent.createThread(), agent.runtime);
  const saboteur = createSaboteur({ service, disk, users, ballastThreadId: (await agents[0].createThread()).id });

  const done = await play({ seed, operations, kills, users, saboteur });
  const lastTurns = await finish(users);
  const stored = await readBack(drover, users, agents);

  const processesLeft = () => descendantsOf(service.pid()).map(commandOf);
  const descriptorsLeft = () => beyond(before.descriptors, descriptorsOf(service.pid()));
  assert(processesLeft().length > 0 && descriptorsLeft().length > 0, "The search misses what is still in use.");
  for (const follower of users.followers) follower.stop();
  for (const { workspaceId } of agents) await drover.call("deleteWorkspace", { id: workspaceId });
  await Promise.all([service.hangUp(), ...models.map((model) => model.close())]);
  const processes = await whatStays(processesLeft);
  const descriptors = await whatStays(descriptorsLeft);
  await saboteur.stopService("SIGTERM");
  const mounts = beyond(before.mounts, disk.mounts());

  const { inputs, answers, errors } = users;
  const left = { processes: [...processes, ...saboteur.survivors], descriptors, mounts };
  const exit = await service.exited();
  return { done, inputs, answers, errors, heard, lastTurns, ...stored, left, exit, log: service.log() };
}

/** Operations overlap each other and the faults. Waits only pace the run: no check depends on one. */
async function play({ seed, operations, kills, users, saboteur }) {
  const done: Record<string, number> = {};
  const total = (names) => names.reduce((sum, name) => sum + (done[name] ?? 0), 0);
  const inFlight = [];
  const operated = () => total(Object.keys(OPERATIONS));
  let [faults, fault, faultName, calmUntil] = [0, undefined, "", 0];

  for (let step = 0; ; step += 1) {
    const killed = total(["cli", "bridge", "service"]);
    if (operated() >= operations && killed >= kills && !fault) break;
    const random = seededRandom(`${seed} ${step}`);
    if (!fault && killed < kills && operated() >= Math.max(calmUntil, ((killed + 1) * operations) / (kills + 1))) {
      faultName = FAULTS[faults++ % FAULTS.length];
      fault = saboteur[faultName](seededRandom(`${seed} fault ${faults}`)).then((hit) => {
        done[faultName] = (done[faultName] ?? 0) + Number(hit);
        calmUntil = operated() + 4;
        fault = undefined;
      });
      fault.catch(() => {});
    }
    const name = random.weighted(OPERATIONS);
    const isCrowded = name !== "decide" && users.openTurns().length >= MAX_OPEN_TURNS && random.below(10) > 0;
    if (users.canDo(name) && !isCrowded) {
      done[name] = (done[name] ?? 0) + 1;
      inFlight.push(users[name](random).catch((error) => users.note(name, error)));
    }
    await Promise.race([fault ?? [], sleep(30 + random.below(100))].flat());
    // Requests wait out a restart or a full disk, and only a few are sent into one.
    if (["service", "disk"].includes(faultName) && random.below(6) === 0) await fault;
  }
  const stuck = new Error("An operation never returned.");
  await Promise.race([Promise.all(inFlight), sleep(PATIENCE_MS, 0, { ref: false }).then(() => users.note("", stuck))]);
  return done;
}

/** With the faults over, each thread has to complete one more turn. */
async function finish(users) {
  await whatStays(() => users.openTurns(), PATIENCE_MS);
  const lastTurns = [];
  for (const batch of chunks(users.followers, 4)) {
    lastTurns.push(...(await Promise.all(batch.map(({ thread }) => users.send(thread, "say", "queue")))));
    await whatStays(() => users.openTurns().filter((id) => lastTurns.includes(id)), PATIENCE_MS);
  }
  return lastTurns;
}

function chunks(items, size) {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
