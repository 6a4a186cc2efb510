import { setTimeout as sleep } from "node:timers/promises";
import { descendantsOf, isAlive } from "../../support/serve.ts";
import { bridgesOf, commandOf, whatStays } from "../support/processes.ts";
import { exhaustStore } from "../support/service.ts";

const FULL_DISK_MS = 1500;

/** The faults. Each returns whether it found something to hit, and only ever hits the service or its descendants. */
export function createSaboteur({ service, disk, ballastThreadId, users }) {
  const survivors: string[] = [];

  async function killOne(random, find: () => number[]) {
    await whatStays(() => (find().length > 0 ? [] : ["no target yet"]));
    try {
      const pids = find();
      return pids.length > 0 && process.kill(random.pick(pids), "SIGKILL");
    } catch {
      return false;
    }
  }

  /** It is frozen first, so that it starts nothing after its descendants were listed. */
  async function stopService(signal: NodeJS.Signals) {
    process.kill(service.pid(), "SIGSTOP");
    const below = descendantsOf(service.pid());
    const exited = service.stop(signal);
    if (signal !== "SIGKILL") process.kill(service.pid(), "SIGCONT");
    await exited;
    survivors.push(...(await whatStays(() => below.filter(isAlive))).map(commandOf));
  }

  const clis = () =>
    bridgesOf(service.pid())
      .flatMap(descendantsOf)
      .filter((pid) => commandOf(pid).startsWith("/opt/drover/installs/"));

  return {
    survivors,
    stopService,
    cli: (random) => killOne(random, clis),
    bridge: (random) => killOne(random, () => bridgesOf(service.pid())),
    async service() {
      await stopService("SIGKILL");
      await service.start();
      return true;
    },
    /** The users go on meanwhile. */
    async disk() {
      await disk.fill();
      const refusal = await exhaustStore(service, ballastThreadId);
      if (refusal.code !== "store_unavailable") users.note("write to a full disk", refusal);
      await sleep(FULL_DISK_MS);
      disk.free();
      return true;
    },
  };
}
