import { closeSync, readdirSync, readFileSync } from "node:fs";
import type { BridgeOptions } from "./protocol.ts";

const CLOSE_ON_EXEC = 0o2000000;

/** Runs before the bridge serves anything. */
export function harden({ become }: BridgeOptions): void {
  if (process.platform === "linux") closeInherited();
  if (become !== undefined) {
    process.setgroups?.([]);
    process.setgid?.(become);
    process.setuid?.(become);
  }
  // Agents end their own servers with `pkill node`.
  process.title = "drover-bridge";
  // Without a handler, this signal opens Node's inspector.
  process.on("SIGUSR1", () => {});
}

/** Whatever started the service may have left a descriptor open in it, and every process here would inherit that. */
function closeInherited(): void {
  for (const fd of readdirSync("/proc/self/fdinfo").map(Number)) {
    try {
      const [, flags = ""] = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${fd}`, "utf8")) ?? [];
      if (fd > 3 && !(Number.parseInt(flags, 8) & CLOSE_ON_EXEC)) closeSync(fd);
    } catch {
      // The listing's own descriptor is closed already.
    }
  }
}
