import { readFileSync } from "node:fs";
import { afterEach, beforeAll, vi } from "vitest";
import { silentLogger } from "../../src/port/log.ts";
import type { Workspace } from "../../src/port/workspace.ts";
import { Supervisor } from "../../src/process/supervisor.ts";
import { useRig } from "../workspace/support.ts";

const PRELUDE = `import { createInterface } from "node:readline";
  const say = (message) => console.log(JSON.stringify(message));
  const onMessage = (handle) => createInterface(process.stdin).on("line", (line) => handle(JSON.parse(line)));
  const stay = () => setInterval(() => {}, 1000);`;

/** Supervisors of real Node programs, in a workspace that shares this machine's process ids. */
export function useSupervisors() {
  const rig = useRig();
  const supervisors: Supervisor[] = [];
  let workspace: Workspace;
  beforeAll(async () => {
    workspace = await rig.open({ backend: "host" });
  });
  afterEach(() => Promise.all(supervisors.splice(0).map((supervisor) => supervisor.close())));

  function supervise(options = {}) {
    const supervisor = new Supervisor({ log: silentLogger, ...options });
    const grants = [];
    const grant = (_spec, active) => grants[grants.push({ active, [Symbol.dispose]: vi.fn() }) - 1];
    const pool = supervisor.pool({ agentId: "agent", workspace, home: rig.base, fingerprint: "", grant });
    supervisors.push(supervisor);

    function lease(program, { threadId, signal, connect = (child, _scope) => child, ...spec } = {}) {
      const args = ["--input-type=module", "--eval", `${PRELUDE}\n${program}`];
      const start = async (scope) => connect(await scope.spawn({ command: process.execPath, args }), scope);
      return pool.lease({ key: { name: "cli", threadId }, start, ...spec }, signal);
    }
    return { supervisor, pool, grants, lease };
  }
  return { supervise };
}

/** A zombie has ended: only its entry waits for a parent to collect it. */
export function isRunning(pid: number) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
