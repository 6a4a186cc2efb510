import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { TOKEN, TRANSPORTS } from "../../support/puppet.ts";
import { type Rig, SOON, sleeper } from "../support.ts";
import { useService } from "./service.ts";

const code = (work) =>
  work.then(
    () => "done",
    (error) => error.code,
  );

export function filesAndCommands(rig: Rig) {
  describe("a caller", () => {
    const service = useService(rig);
    let id: string;
    beforeAll(async () => {
      ({ id } = await service.create());
    });

    describe.each(TRANSPORTS)("%s", (transport) => {
      const open = () => service[transport].getWorkspace(id);

      test("gets a file whole, however slowly it reads", async () => {
        const workspace = await open();
        for (const size of [300_000, 600_000, 1_100_000]) {
          await workspace.writeFile("slow", new Uint8Array(size));
          let received = 0;
          for await (const { length } of await workspace.readFile("slow")) received += await setImmediate(length);
          expect(received).toBe(size);
        }
        await workspace.deleteFile("slow");
      });

      test("writes, lists, reads and deletes files, whatever their names and bytes", async () => {
        const workspace = await open();
        const [name, bytes] = ['a "b" ?#%20+&é\n.bin', randomBytes(3 * 2 ** 20)];
        await workspace.writeFile(`d/${name}`, Readable.from([bytes.subarray(0, 9), bytes.subarray(9)]));
        await workspace.writeFile("d/empty", "");
        await workspace.writeFile("d/run", new Blob(["\uFEFFé"]), { executable: true });
        expect((await workspace.listFiles("d")).map((file) => [file.name, file.size])).toEqual([
          [name, bytes.length],
          ["empty", 0],
          ["run", 5],
        ]);
        expect(bytes.equals(await buffer(await workspace.readFile(`d/${name}`)))).toBe(true);
        expect([await workspace.readText("d/empty"), await workspace.readText("d/run")]).toEqual(["", "\uFEFFé"]);
        await workspace.writeFile("d/run", "#!/bin/sh\necho still executable");
        expect((await workspace.exec("d/run")).stdout).toBe("still executable\n");

        const refused = [
          workspace.readText("d"),
          workspace.writeFile("d", "x"),
          workspace.writeFile(".", "x"),
          workspace.writeFile("object", {}),
          workspace.deleteFile("."),
          workspace.readText("a\0b"),
        ];
        expect(new Set(await Promise.all(refused.map(code)))).toEqual(new Set(["invalid_request"]));
        await workspace.deleteFile("d");
        const missing = [workspace.readText("d/run"), workspace.listFiles("d"), workspace.deleteFile("d")];
        expect(await Promise.all(missing.map(code))).toEqual(["not_found", "not_found", "not_found"]);
      });

      test("keeps the old file when an upload breaks off", async () => {
        const workspace = await open();
        await workspace.writeFile("cut/file", "old");
        async function* breaking() {
          yield "new";
          await expect.poll(async () => (await workspace.listFiles("cut")).length, SOON).toBe(2);
          throw new Error("the source broke");
        }
        await expect(workspace.writeFile("cut/file", breaking())).rejects.toThrow();
        await expect.poll(async () => (await workspace.listFiles("cut")).length, SOON).toBe(1);
        expect(await workspace.readText("cut/file")).toBe("old");
      });

      test("runs a command with its own environment, directory and input", async () => {
        const workspace = await open();
        await workspace.writeFile("sub/file", "here");
        const options = { env: { WORD: "a b" }, cwd: "sub", stdin: "é" };
        expect(await workspace.exec('cat file -; echo "$WORD" >&2; exit 3', options)).toEqual({
          stdout: "hereé",
          stderr: "a b\n",
          exitCode: 3,
          timedOut: false,
          truncated: false,
        });
        expect((await workspace.exec("echo", { args: ["$HOME; *"] })).stdout).toBe("$HOME; *\n");
        await expect(workspace.exec("no-such-program", { args: [] })).rejects.toThrow("no-such-program");
        const long = await workspace.exec("yes | head -c 6000000; echo end");
        expect([long.truncated, long.stdout.length, long.stdout.slice(-6)]).toEqual([true, 2 ** 20, "y\nend\n"]);
      });

      test("ends a command with its descendants at its time-out, and when its reader leaves", async () => {
        const workspace = await open();
        const left = sleeper();
        const script = `setsid ${left.command} & echo started; ${left.command}`;
        expect(await workspace.exec(script, { timeoutSeconds: 0.2 })).toMatchObject({ timedOut: true });
        await expect.poll(left.count, SOON).toBe(0);
        for await (const event of workspace.execStream(script)) {
          expect(event).toEqual({ type: "stdout", text: "started\n" });
          await expect.poll(left.count, SOON).toBe(2);
          break;
        }
        await expect.poll(left.count, SOON).toBe(0);
      });
    });

    test("is led out of the project by no path and no link", async () => {
      const outside = rig.directory("echo secret > file");
      const workspace = await service.http.getWorkspace(id);
      const links = `ln -s "$OUT" out; ln -s "$OUT/new" dangling; ln -s /etc etc; ln -s .. up; echo in > a; ln -s a b`;
      await workspace.exec(links, { env: { OUT: outside } });
      for (const path of ["../x", "/etc/passwd", "etc/passwd", "up/x", "sub/../../x", join(outside, "file")]) {
        const tries = [
          workspace.readText(path),
          workspace.listFiles(path),
          workspace.writeFile(path, randomBytes(2 ** 18)),
          workspace.deleteFile(path),
          workspace.exec("true", { cwd: path }),
        ];
        expect([path, ...new Set(await Promise.all(tries.map(code)))]).toEqual([path, "forbidden"]);
      }
      // In a container these two lead nowhere, and on the host they lead out.
      expect(await code(workspace.readText("out/file"))).not.toBe("done");
      expect(await code(workspace.writeFile("out/file", "x"))).not.toBe("done");
      await workspace.writeFile("dangling", "x");
      await workspace.deleteFile("out");
      expect([readdirSync(outside), readFileSync(join(outside, "file"), "utf8")]).toEqual([["file"], "secret\n"]);
      expect(existsSync(join(service.dataDir, "workspaces", id, "x"))).toBe(false);
      expect(await workspace.readText("b")).toBe("in\n");
    });

    test("over plain HTTP sends any body as bytes, and runs a keyed command once", async () => {
      const send = (method, path, body, headers = {}) =>
        fetch(`${service.url}/v1/workspaces/${id}/${path}`, {
          method,
          body,
          headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", ...headers },
        });
      expect((await send("PUT", "files/content?path=page.html", "<p>{")).status).toBe(204);
      const page = await send("GET", "files/content?path=page.html", undefined);
      expect([page.headers.get("content-type"), await page.text()]).toEqual(["application/octet-stream", "<p>{"]);

      const run = (path) => send("POST", path, '{"command": "echo >> runs; wc -l < runs"}', { "idempotency-key": "k" });
      for (const _ of [1, 2]) expect(await (await run("exec")).json()).toMatchObject({ exitCode: 0, stdout: "1\n" });
      expect(await (await run("exec/stream")).text()).toContain('"text":"2\\n"');
      expect((await run("exec/stream")).status).toBe(409);
    });
  });
}
