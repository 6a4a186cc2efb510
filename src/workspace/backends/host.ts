import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { delimiter, dirname, join } from "node:path";
import type { Duplex } from "node:stream";
import { Failure } from "../../port/errors.ts";
import { killTree } from "../bridge/process-tree.ts";
import type { BridgeOptions } from "../bridge/protocol.ts";
import type { Backend, Container } from "./backend.ts";
import { deathOf } from "./child.ts";
import { bridgeFile, hostPlatform, SYSTEM_PATH } from "./layout.ts";
import { prepareStorage, writeReadable } from "./storage.ts";

/** Runs the bridge as a plain child of the service. It isolates nothing. */
export const host: Backend = {
  isolated: false,

  check: async () => hostPlatform,

  async accept({ image, network = "public", limits = {}, mounts = [] }): Promise<void> {
    const asked = {
      "an image": image !== undefined,
      "a network policy": network !== "public",
      limits: Object.keys(limits).length > 0,
      "a mount at another path": mounts.some(({ source, target = source }) => target !== source),
    };
    const [refused] = Object.entries(asked).find(([, isAsked]) => isAsked) ?? [];
    if (refused) throw new Failure("unsupported", `The host backend cannot give ${refused}. Use a container backend.`);
  },

  async start(plan): Promise<Container> {
    const storage = await prepareStorage(plan, { dropRoot: false });
    const tag = randomUUID();
    const options: BridgeOptions = { fd: 3, sweep: tag };
    const child = spawn(process.execPath, [bridgeFile(), JSON.stringify(options)], {
      env: {},
      cwd: "/",
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "pipe"],
    });
    let stopReason: Failure | undefined;
    return {
      pipe: child.stdio[3] as Duplex,
      tag,
      platform: hostPlatform,
      paths: { root: storage.root, homes: storage.homes, installs: plan.installsDir, published: storage.published },
      env: { PATH: [dirname(process.execPath), process.env.PATH ?? SYSTEM_PATH].join(delimiter) },
      ended: deathOf(child).then(async (death) => {
        await killTree({ tag });
        return stopReason ?? death;
      }),
      stop(reason): void {
        stopReason ??= reason;
        child.kill("SIGKILL");
      },
      publish: (path, content) => writeReadable(join(storage.published, path), content),
    };
  },
};
