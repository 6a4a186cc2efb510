import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, rmSync, statfsSync } from "node:fs";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { scratchDir } from "../../support/drover.ts";
import { procFile } from "./processes.ts";

const IS_ROOT = process.getuid() === 0;

/** A tmpfs in a mount namespace of its own, which only the commands that go through `enter` can see. */
export async function mountSmallDisk(sizeMb: number) {
  const path = await scratchDir();
  const script = `mount -t tmpfs -o size=${sizeMb}m,mode=755 small "$0" && echo mounted && exec cat`;
  const asUser = IS_ROOT ? [] : ["--map-current-user", "--keep-caps"];
  const holder = spawn("unshare", [...asUser, "--mount", "sh", "-c", script, path], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void holder.kill());
  const refused = once(holder, "exit").then(() => Promise.reject(new Error("A tmpfs cannot be mounted here.")));
  await Promise.race([once(holder.stdout, "data"), refused]);
  const outside = `/proc/${holder.pid}/root${path}`;
  const filler = `${outside}/filler`;

  return {
    path,
    outside,
    enter: ["nsenter", `--target=${holder.pid}`, "--mount", ...(IS_ROOT ? [] : ["--user", "--preserve-credentials"])],
    mounts: () => procFile(holder.pid, "mounts").split("\n"),
    async fill() {
      const { bavail, bsize, blocks } = statfsSync(outside);
      if (blocks * bsize !== sizeMb * 2 ** 20) throw new Error(`${outside} is not the small disk.`);
      await execa("fallocate", ["--length", String(bavail * bsize), filler], { reject: false });
      try {
        while (true) appendFileSync(filler, Buffer.alloc(64 * 1024));
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(filler, { force: true }),
  };
}
