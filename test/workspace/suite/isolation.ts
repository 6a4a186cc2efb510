import { existsSync, lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { silentLogger } from "../../../src/port/log.ts";
import { type RunningWorkspace, WorkspaceManager } from "../../../src/workspace/manager.ts";
import { type Rig, sh } from "../support.ts";

export function isolation(rig: Rig) {
  describe("an agent's shell", () => {
    let workspace: RunningWorkspace;
    let directory: string;
    const onHost = test.runIf(rig.seesHost);
    const run = async (script: string) => (await sh(workspace, script)).stdout;

    beforeAll(async () => {
      vi.stubEnv("SERVICE_SECRET", "hunter2");
      vi.stubEnv("ftp_proxy", "http://user:hunter2@127.0.0.1:1");
      directory = rig.directory("echo old > notes.txt");
      const mounts = [{ source: rig.directory("echo shared > tool"), target: "/opt/shared" }];
      workspace = await rig.open(rig.seesHost ? { directory, mounts } : {});
    });
    afterAll(() => void vi.unstubAllEnvs());

    onHost("works in the user's directory, whose files stay the user's", async () => {
      expect(await run("pwd; echo new >> notes.txt; mkdir made; touch made/file")).toBe("/workspace");
      expect(readFileSync(join(directory, "notes.txt"), "utf8")).toBe("old\nnew\n");
      const owners = [".", "notes.txt", "made", "made/file"].map((path) => lstatSync(join(directory, path)).uid);
      expect(owners).toEqual(Array(4).fill(rig.uid));
    });

    test("has a name, localhost and the usual tools", async () => {
      const script = "whoami; getent hosts localhost >/dev/null && echo ok | awk '{ print }'";
      expect(await run(script)).toBe("agent\nok");
      expect((await sh(workspace, "cd /tmp && git init -q r && git -C r commit -q --allow-empty -m x")).code).toBe(0);
    });

    test("has no capability, cannot gain one, and sees only its own processes", async () => {
      const status = await run("cat /proc/self/status");
      expect(status).toMatch(/^CapPrm:\s+0+$/m);
      expect(status).toMatch(/^NoNewPrivs:\s+1$/m);
      expect((await sh(workspace, "unshare --user true")).stderr).toMatch(/not permitted/);
      const commands = await run("cat /proc/[0-9]*/cmdline");
      expect(commands).toContain("drover-bridge");
      expect(commands).not.toContain("vitest");
    });

    test("finds nothing of the service's environment, in any process", async () => {
      const environments = await run("cat /proc/[0-9]*/environ");
      expect(environments).toContain("LANG=C.UTF-8");
      expect(environments).not.toContain("hunter2");
    });

    test("finds neither Drover's data, nor another workspace, nor the host's private files", async () => {
      await (await rig.open()).files.write("canary-of-a-neighbour", "");
      writeFileSync(join(rig.dataDir, "canary-of-drover"), "");
      await workspace.files.write("canary-of-mine", "");
      const search = "find / \\( -path /proc -o -path /sys -o -path /usr \\) -prune -o -name 'canary-of-*' -print";
      expect(await run(search)).toBe("/workspace/canary-of-mine");
      expect(await run(`ls -d ${rig.base} ${process.cwd()}/src; ls /home`)).toBe("agent");
    });

    test("cannot reach a server on the host's loopback", async () => {
      const handler = vi.fn((_request, response) => response.end());
      const { url } = await rig.listen(handler);
      expect((await sh(workspace, `curl -s ${url}`)).code).toBe(7);
      expect(await run(`curl -so /dev/null -w '%{http_code}' --noproxy '' ${url}`)).toBe("403");
      expect(handler).not.toHaveBeenCalled();
    });

    onHost("has no network interface but loopback", async () => {
      expect(await run("node -p 'Object.keys(os.networkInterfaces()).join()'")).toBe("lo");
    });

    test("uses a key through the broker without ever holding it", async () => {
      const seen: unknown[] = [];
      const { url } = await rig.listen((request, response) => {
        seen.push(request.headers.authorization);
        response.writeHead(400).end(`bad request with ${request.headers.authorization}`);
      });
      const access = { active: () => true, secret: async () => "real-key-123" };
      using grant = workspace.grant({ upstream: url, routes: [{ method: "GET", path: "/models" }] }, access);
      const reply = await run(`curl -s -H 'Authorization: Bearer ${grant.placeholder}' ${grant.url}/models`);
      expect(seen).toEqual(["Bearer real-key-123"]);
      expect(reply).toBe("bad request with Bearer [redacted]");
    });

    onHost("cannot make a setuid or setgid file, or a device", async () => {
      const create = `node -e 'fs.openSync("created", "w", 0o4755)'`;
      const script = `cp /bin/true copy; chmod u+s copy; chmod g+s copy; ${create}; mknod device c 0 0; chmod 700 copy`;
      expect((await sh(workspace, script)).stderr.match(/^(chmod|mknod|Error):.*not permitted/gm)).toHaveLength(4);
      expect(lstatSync(join(directory, "copy")).mode & 0o7777).toBe(0o700);
      expect(["created", "device"].filter((name) => existsSync(join(directory, name)))).toEqual([]);
    });

    test("can write to its project, its homes and /tmp, and to no setting, program or mount", async () => {
      const published = await workspace.publish("tool/settings.json", "{}");
      const closed = `/ /usr/bin /etc /etc/passwd /opt/drover/installs /opt/drover/bridge.cjs /opt/shared ${published}`;
      const paths = `/workspace /home /tmp ${closed} /proc/sys/kernel/core_pattern /proc/sysrq-trigger`;
      // An engine hides a file of the kernel's behind /dev/null.
      const writable = await run(`for path in ${paths}; do test -w $path -a ! -c $path && echo $path; done`);
      expect(writable.split("\n")).toEqual(["/workspace", "/home", "/tmp"]);
      expect(await run(`cat ${published} /opt/shared/tool`)).toBe(rig.seesHost ? "{}shared" : "{}");
      await expect(workspace.files.write(published, "[]")).rejects.toMatchObject({ code: "forbidden" });
    });

    onHost(
      "sees neither the home nor Drover's data in a directory that contains them, and cannot move them",
      async () => {
        const outer = rig.directory("mkdir -p users/me/.ssh var/drover; touch users/me/.ssh/id var/drover/key open");
        vi.stubEnv("HOME", join(outer, "users/me"));
        const { installer, defaults } = rig;
        const manager = new WorkspaceManager({ dataDir: join(outer, "var/drover"), installer, log: silentLogger });
        try {
          const mounts = [{ source: outer, target: "/mnt/again" }];
          const inner = await manager.open("inner", await manager.resolve({ ...defaults, directory: outer, mounts }));
          const { stdout } = await sh(inner, "mv var moved; mv users/me users/moved; find . /mnt/again -type f");
          expect(stdout).toBe("./open\n/mnt/again/open");
          expect(readdirSync(join(outer, "users"))).toEqual(["me"]);
          expect(existsSync(join(outer, "var/drover/key"))).toBe(true);
        } finally {
          await manager.close();
        }
      },
    );
  });
}
