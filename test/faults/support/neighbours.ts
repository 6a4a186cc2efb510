import { chmod, cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { findProgram } from "../../../src/workspace/backends/find-program.ts";
import { firstEvent, scratchDir } from "../../support/drover.ts";
import { startObedientModel } from "../../support/obedient-model.ts";
import { residentMb } from "./processes.ts";
import { startService } from "./service.ts";

const HEAP_CAP_MB = 512;
/** Buffers lie outside the heap, where its cap does not reach. */
const RESIDENT_CAP_MB = 1280;

/** A service under a memory cap, where a good agent is in the middle of a turn, beside workspaces that have stand-ins. */
export async function startNeighbours() {
  const base = await scratchDir();
  const [bin, standIns] = [join(base, "bin"), join(base, "stand-ins")];
  await Promise.all([chmod(base, 0o755), mkdir(bin)]);
  await cp(new URL("../stand-ins", import.meta.url), standIns, { recursive: true });
  const bubblewrap = `case "$*" in */opt/bad-bridge*) set -- --setenv NODE_OPTIONS --require=/opt/bad-bridge/bridge.cjs "$@"; esac
    exec ${await findProgram("bwrap")} "$@"`;
  await writeFile(join(bin, "bwrap"), `#!/bin/sh\n${bubblewrap}\n`, { mode: 0o755 });

  const service = await startService({
    dataDir: join(base, "data"),
    nodeArgs: [`--max-old-space-size=${HEAP_CAP_MB}`],
    env: { PATH: `${bin}:${process.env.PATH}` },
  });
  const { drover } = service;
  const model = await startObedientModel("loop");
  const good = await drover.createAgent({ ...model.agent, approvals: "allow" });
  const held = await (await good.createThread()).prompt("HOLD");
  await firstEvent(held, "text_delta");
  const died = service.exited().then((how) => Promise.reject(new Error(`${how}: ${service.log().slice(-1500)}`)));
  died.catch(() => {});

  return {
    service,
    model,
    workspace: (target: string) => drover.createWorkspace({ mounts: [{ source: standIns, target }] }),
    /** Fails at once, and with the log, if the service ends first. */
    survives: (work) => Promise.race([work, died]),
    async expectNoHarm() {
      const turn = await (await good.createThread()).prompt("RUN<touch file>.");
      expect(await turn.result()).toMatchObject({ status: "completed", text: "Ran." });
      expect(await held.read()).toMatchObject({ status: "running" });
      expect(residentMb(service.pid(), "VmHWM")).toBeLessThan(RESIDENT_CAP_MB);
    },
  };
}
