import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import type { RunningWorkspace } from "../../../src/workspace/manager.ts";
import { type Rig, SOON, sh, sleeper } from "../support.ts";

const digest = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

export function processesAndFiles(rig: Rig) {
  let workspace: RunningWorkspace;
  beforeAll(async () => {
    workspace = await rig.open();
  });

  describe("a process", () => {
    test("gets its arguments, environment and directory, and reports its outputs and exit", async () => {
      await workspace.files.makeDirectory("sub dir");
      const script = 'echo "$GREETING $1"; pwd; echo oops >&2; exit 3';
      const options = { args: ["-c", script, "sh", "é雪🚀"], env: { GREETING: "$(hello)" }, cwd: "sub dir" };
      expect(await sh(workspace, "", options)).toEqual({
        stdout: `$(hello) é雪🚀\n${workspace.root}/sub dir`,
        stderr: "oops",
        code: 3,
      });
    });

    test("has its bytes carried intact in both directions", async () => {
      const bytes = randomBytes(8 * 2 ** 20);
      const cat = await workspace.spawn({ command: "cat" });
      cat.stdin.end(bytes);
      expect(digest(await buffer(cat.stdout))).toBe(digest(bytes));
    });

    test("loses no output that is read only after its exit", async () => {
      const child = await workspace.spawn({ command: "head", args: ["-c", "1100000", "/dev/zero"] });
      await child.exited;
      expect((await buffer(child.stdout)).length).toBe(1_100_000);
    });

    test("that nobody reads stalls no other", async () => {
      const flood = await workspace.spawn({ command: "yes" });
      await once(flood.stdout, "readable");
      expect((await sh(workspace, "head -c 3000000 /dev/zero | wc -c")).stdout).toBe("3000000");
      expect(flood.stdout.readableLength).toBeLessThan(2 ** 21);
      await flood.kill();
    });

    test("that cannot start says why", async () => {
      await expect(workspace.spawn({ command: "no-such-program" })).rejects.toMatchObject({
        code: "not_found",
        message: expect.stringContaining("no-such-program"),
      });
      await expect(workspace.spawn({ command: "true", cwd: "nowhere" })).rejects.toThrow(/nowhere/);
    });

    test("takes a signal", async () => {
      const child = await workspace.spawn({ command: "cat" });
      await child.signal("SIGTERM");
      expect(await child.exited).toEqual({ signal: "SIGTERM" });
    });

    test("is killed with descendants that left its session, lost their parent or cleared their environment", async () => {
      const [doomed, bystander] = [sleeper(), sleeper()];
      const other = await workspace.spawn({ command: "sh", args: ["-c", bystander.command] });
      const { command } = doomed;
      const script = `(setsid ${command} &); (env -i ${command} &); env -i setsid ${command} & ${command}`;
      const child = await workspace.spawn({ command: "sh", args: ["-c", script] });
      await expect.poll(() => doomed.count() + bystander.count(), SOON).toBe(5);
      await child.kill();
      expect([doomed.count(), bystander.count()]).toEqual([0, 1]);
      await other.kill();
    });

    test("has its outputs ended though a descendant holds them, and can be killed after its exit", async () => {
      const left = sleeper();
      const child = await workspace.spawn({ command: "sh", args: ["-c", `setsid ${left.command} & echo done`] });
      expect(await text(child.stdout)).toBe("done\n");
      await expect.poll(left.count, SOON).toBe(1);
      await child.kill();
      await child.kill();
      expect(left.count()).toBe(0);
    });

    test("finds Node on its PATH, and a home", async () => {
      const home = await workspace.home("agent-1");
      const { stdout } = await sh(workspace, `touch ~/mine ${home}/theirs && node -p '6 * 7'`);
      expect(stdout).toBe("42");
    });
  });

  describe("files", () => {
    test("are written, listed, read and removed", async () => {
      const bytes = randomBytes(5 * 2 ** 20);
      await workspace.files.write("new/deep/data.bin", Readable.from([bytes]));
      await workspace.files.write("new/deep/empty", "");
      expect(await workspace.files.list(`${workspace.root}/new/deep`)).toMatchObject([
        { name: "data.bin", kind: "file", size: bytes.length },
        { name: "empty", kind: "file", size: 0 },
      ]);
      expect(digest(await buffer(await workspace.files.read("new/deep/data.bin")))).toBe(digest(bytes));
      await workspace.files.remove("new");
      for (const method of ["read", "list", "remove"] as const) {
        await expect(workspace.files[method]("new")).rejects.toMatchObject({ code: "not_found" });
      }
    });

    test("keep their mode when they are replaced", async () => {
      await workspace.files.write("run.sh", "#!/bin/sh\necho one", { mode: 0o755 });
      await workspace.files.write("run.sh", "#!/bin/sh\necho two");
      expect((await sh(workspace, "./run.sh")).stdout).toBe("two");
    });

    test("stay as they were when the source of a write fails", async () => {
      await workspace.files.write("kept/file", "old");
      async function* broken() {
        yield Buffer.alloc(2 ** 21);
        throw new Error("the source broke");
      }
      await expect(workspace.files.write("kept/file", Readable.from(broken()))).rejects.toThrow("the source broke");
      expect((await sh(workspace, "ls -A kept; cat kept/file")).stdout).toBe("file\nold");
    });

    test("that cannot be written or read say why", async () => {
      await sh(workspace, "touch plain; mkfifo fifo");
      await expect(workspace.files.write("plain/below", randomBytes(2 ** 22))).rejects.toThrow(/plain/);
      await expect(workspace.files.read("fifo")).rejects.toThrow(/not a regular file/);
    });

    test("can be left half read", async () => {
      await sh(workspace, "head -c 20000000 /dev/zero > big");
      for await (const _chunk of await workspace.files.read("big")) break;
      await workspace.files.remove("big");
    });
  });

  describe("the loopback port", () => {
    test("serves a handler at its secret path alone, to many at once, until it is disposed", async () => {
      const mount = workspace.serve((request, response) => response.end(`${request.url}\n`));
      const many = await sh(workspace, `for n in $(seq 12); do curl -sS ${mount.url}/a?b & done; wait`);
      expect(many).toEqual({ stdout: Array(12).fill("/a?b").join("\n"), stderr: "", code: 0 });
      const status = async (url: string) => (await sh(workspace, `curl -so /dev/null -w '%{http_code}' ${url}`)).stdout;
      expect(await status(`${mount.url}0`)).toBe("404");
      mount[Symbol.dispose]();
      expect(await status(mount.url)).toBe("404");
    });
  });
}
