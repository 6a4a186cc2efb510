import { once } from "node:events";
import { readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { deferred } from "../../src/port/deferred.ts";
import { Failure } from "../../src/port/errors.ts";
import { isRunning, useSupervisors } from "./support.ts";

const { supervise } = useSupervisors();
const STAY = "stay();";
const release = (use) => use[Symbol.dispose]();
/** Starts a grandchild in a session of its own, and prints both ids. */
const FAMILY = `const { spawn } = await import("node:child_process");
  const child = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
  say([process.pid, child.pid]);
  onMessage(() => process.exit(1));`;
const readFamily = async (process) => ({
  process,
  ids: JSON.parse(
    (
      await once(
        process.stdout.on("data", () => {}),
        "data",
      )
    )[0],
  ),
});

describe("leases", () => {
  test("all who wait share one start, and one of them may give up", async () => {
    const { lease, pool } = supervise();
    const handshake = deferred();
    const connect = vi.fn(() => handshake.promise);
    const impatient = lease(STAY, { connect, signal: AbortSignal.timeout(1) });
    const leases = Promise.all([lease(STAY, { connect }), lease(STAY, { connect })]);
    await expect(impatient).rejects.toMatchObject({ name: "TimeoutError" });
    expect(pool.peek({ name: "cli" })).toBeUndefined();
    handshake.resolve("client");
    expect((await leases).map(({ client }) => client)).toEqual(["client", "client"]);
    expect(connect).toHaveBeenCalledOnce();
    expect(pool.peek({ name: "cli" })).toBe("client");
  });

  test("an outdated process finishes its lease beside the new one", async () => {
    const { lease } = supervise();
    const old = await lease(STAY, { fingerprint: 1 });
    const fresh = await lease(STAY, { fingerprint: 2 });
    expect(old.scope.signal.aborted).toBe(false);
    release(old);
    await old.scope.gone;
    expect((await lease(STAY, { fingerprint: 2 })).scope).toBe(fresh.scope);
  });

  test("a thread's next process starts only when the last is gone, whatever holds that", async () => {
    const { lease } = supervise();
    const order = [];
    const old = await lease(STAY, { threadId: "t", fingerprint: 1 });
    old.scope.hold();
    old.scope.gone.then(() => order.push("gone"));
    const next = lease(STAY, { threadId: "t", fingerprint: 2, connect: () => order.push("started") });
    release(old);
    await next;
    expect(order).toEqual(["gone", "started"]);
  });

  test("a grant works only during the start, a lease or a hold", async () => {
    const { lease, grants } = supervise();
    const connect = (_, scope) => scope.broker({}).then(() => grants[0].active());
    const first = await lease(STAY, { connect });
    expect(first.client).toBe(true);
    const hold = first.scope.hold();
    release(first);
    release(first);
    expect(grants[0].active()).toBe(true);
    release(hold);
    expect(grants[0].active()).toBe(false);
    await first.scope.close();
    expect(grants[0][Symbol.dispose]).toHaveBeenCalledOnce();
  });

  test("a process that has served a thousand leases is replaced once it has no work", async () => {
    const { lease } = supervise();
    const first = await lease(STAY);
    const hold = first.scope.hold();
    release(first);
    for (let count = 0; count < 1000; count += 1) release(await lease(STAY));
    expect(first.scope.signal.aborted).toBe(false);
    release(hold);
    await first.scope.gone;
    expect((await lease(STAY)).scope).not.toBe(first.scope);
  });

  test("retire lets the work finish and gives no more", async () => {
    const { lease, supervisor } = supervise();
    const old = await lease(STAY);
    supervisor.retire(({ agentId }) => agentId === "agent");
    expect((await lease(STAY)).scope).not.toBe(old.scope);
    expect(old.scope.signal.aborted).toBe(false);
    release(old);
    await old.scope.gone;
  });
});

describe("starts", () => {
  test("a start that throws leaves nothing behind, and the next lease tries again", async () => {
    const { lease } = supervise();
    const ids = [];
    const connect = async (process) => {
      ids.push(...(await readFamily(process)).ids);
      throw new Error("wrong version");
    };
    await expect(lease(FAMILY, { connect })).rejects.toThrow("wrong version");
    expect(ids.map(isRunning)).toEqual([false, false]);
    expect((await lease(STAY, { connect: () => "second" })).client).toBe("second");
  });

  test("a process is outside the service's session, so no terminal's job control reaches it", async () => {
    const { client } = await supervise().lease(FAMILY, { connect: readFamily });
    const sessionOf = (pid) => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ")[3];
    expect(sessionOf(client.ids[0])).not.toBe(sessionOf(process.pid));
  });

  test("a handshake has a deadline", async () => {
    const { lease } = supervise({ startMs: 100 });
    await expect(lease(STAY, { connect: () => deferred().promise })).rejects.toMatchObject({ code: "runtime_stalled" });
  });

  test("the driver's account of an exit during the handshake wins", async () => {
    const connect = async ({ exited }) => Promise.reject(new Failure("history_lost", (await exited).message));
    await expect(supervise().lease("process.exit(1);", { connect })).rejects.toMatchObject({ code: "history_lost" });
  });

  test("an exit is explained by the end of a long stderr", async () => {
    const program = `onMessage(() => process.stderr.write("x".repeat(1e5) + "\\u001b[31mthe cause", () => process.exit(2)));`;
    const { client } = await supervise().lease(program);
    client.stdin.write("{}\n");
    expect((await client.exited).message).toMatch(/exited with code 2.*xthe cause$/);
    expect(client.stderrTail()).toHaveLength(8192 - "\u001b[31m".length);
  });
});

describe("endings", () => {
  test("close asks first, waits for the whole tree, and leaves the others alone", async () => {
    const { lease, supervisor } = supervise();
    const stop = vi.fn(async ({ ids }) => ids.map(isRunning));
    const mine = await lease(FAMILY, { threadId: "mine", connect: readFamily, stop });
    const other = await lease(FAMILY, { threadId: "other", connect: readFamily });
    const reason = new Failure("credential_revoked", "Signed out.");
    await supervisor.close(({ threadId }) => threadId === "mine", reason);
    expect(stop).toHaveResolvedWith([true, true]);
    expect([...mine.client.ids, ...other.client.ids].map(isRunning)).toEqual([false, false, true, true]);
    expect(await mine.client.process.exited).toBe(reason);
  });

  test("a CLI that crashes takes its descendants along, and is replaced", async () => {
    const { lease } = supervise();
    const { client, scope } = await lease(FAMILY, { connect: readFamily });
    client.process.stdin.write("{}\n");
    await scope.gone;
    expect(client.ids.map(isRunning)).toEqual([false, false]);
    expect((await lease(STAY)).scope).not.toBe(scope);
  });

  test("the children of thirty closed sessions do not pile up", async () => {
    const { lease, supervisor } = supervise({ maxProcesses: 4 });
    const ids = await Promise.all(
      Array.from({ length: 30 }, async (_, index) => {
        using used = await lease(FAMILY, { threadId: `t${index}`, connect: readFamily });
        return used.client.ids;
      }),
    );
    expect(ids.flat().filter(isRunning).length).toBeLessThanOrEqual(2 * 4);
    await supervisor.close();
    expect(ids.flat().filter(isRunning)).toEqual([]);
  });

  test("an idle process is closed, and a held one is not", async () => {
    const { lease } = supervise({ idleMs: 10 });
    const [held, idle] = await Promise.all([lease(STAY, { threadId: "held" }), lease(STAY, { threadId: "idle" })]);
    const hold = held.scope.hold();
    [held, idle].forEach(release);
    await idle.scope.gone;
    expect(held.scope.signal.aborted).toBe(false);
    release(hold);
    await held.scope.gone;
  });
});

describe("caps", () => {
  test.each([{ maxProcesses: 3 }, { maxIdle: 3 }])("%o closes the least recently used", async (options) => {
    const { lease } = supervise(options);
    const scopes = {};
    for (const threadId of ["a", "b", "c", "a", "d"]) {
      using used = await lease(STAY, { threadId });
      scopes[threadId] = used.scope;
    }
    expect(Object.keys(scopes).filter((name) => scopes[name].signal.aborted)).toEqual(["b"]);
  });

  test("when all are busy, starts wait in order, and one that gave up takes no place", async () => {
    const { lease, supervisor } = supervise({ maxProcesses: 1 });
    const started = [];
    const wait = (threadId, signal) => lease(STAY, { threadId, signal, connect: () => started.push(threadId) });
    const busy = await wait("busy");
    const line = [wait("first"), wait("quitter", AbortSignal.timeout(1)), wait("second")];
    await expect(line[1]).rejects.toMatchObject({ name: "TimeoutError" });
    expect(supervisor.stats()).toEqual({ live: 1, idle: 0, waiting: 2 });
    release(busy);
    release(await line[0]);
    await line[2];
    expect(started).toEqual(["busy", "first", "second"]);
  });

  test("closing everything also fails those in line", async () => {
    const { lease, supervisor } = supervise({ maxProcesses: 1 });
    await lease(STAY, { threadId: "busy" });
    const refused = expect(lease(STAY, { threadId: "next" })).rejects.toMatchObject({ code: "process_exited" });
    await supervisor.close();
    await refused;
    expect(supervisor.stats()).toEqual({ live: 0, idle: 0, waiting: 0 });
  });
});
