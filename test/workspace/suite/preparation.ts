import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Rig, SOON, sleeper } from "../support.ts";
import { useService } from "./service.ts";

export function preparation(rig: Rig) {
  describe("a prepared workspace", () => {
    const service = useService(rig);
    const stored = () => readdirSync(join(service.dataDir, "workspaces"));

    test("is copied whole, with its settings, and the two then go their own ways", async () => {
      const left = sleeper();
      const setup = `mkdir -p deps/empty; echo deps > .gitignore; echo 1 > deps/a; chmod 750 deps/a; ln -s /etc/passwd l; ${left.command} &`;
      const original = await service.create({ setup, idleSeconds: 77 });
      await expect.poll(left.count, SOON).toBe(0);
      const copy = await service.http.createWorkspace({ copyOf: original.id, setup: "echo 2 >> deps/a" });
      expect(copy).toMatchObject({ backend: original.backend, idleSeconds: 77 });
      const { stdout } = await copy.exec("cat deps/a; stat -c %a deps/a; readlink l; ls deps");
      expect(stdout).toBe("1\n2\n750\n/etc/passwd\na\nempty\n");
      expect(await original.readText("deps/a")).toBe("1\n");
      expect((await copy.changes()).files).toEqual([]);
    });

    test("is not made if its set-up fails", async () => {
      const failing = service.create({ externalId: "failed", setup: "touch a; echo no compiler >&2; exit 4" });
      const before = rig.seesHost ? stored() : [];
      await expect(failing).rejects.toMatchObject({
        code: "setup_failed",
        message: "The set-up command failed with exit code 4. no compiler",
      });
      expect((await service.http.listWorkspaces({ externalId: "failed" })).items).toEqual([]);
      if (rig.seesHost) expect(stored()).toEqual(before);
    });

    test.runIf(rig.seesHost)(
      "gets attachments outside its project, and its deletion spares the user's directory",
      async () => {
        const directory = rig.directory("echo mine > file");
        const workspace = await service.create({ directory });
        const attachments = [{ name: "a b.txt", text: "attached" }];
        const script = `cat "$(echo "$CONTEXT" | sed -n 's/^- "\\(.*\\)"$/\\1/p')"; echo new > made`;
        const turn = await (await service.shellThread(workspace)).prompt(script, { attachments });
        expect((await turn.result()).text).toBe("attached");
        await workspace.delete();
        expect(readdirSync(directory)).toEqual(["file", "made"]);
        expect(existsSync(join(service.dataDir, "workspaces", workspace.id))).toBe(false);
        expect(await turn.diff()).toContain("+new\n");
      },
    );

    test.runIf(rig.seesHost)("shows a mount in its project, which is no change and is not copied", async () => {
      const source = rig.directory("echo 1 > data");
      const workspace = await service.create({
        mounts: [{ source, target: "/workspace/shared" }],
        setup: "cp shared/data own",
      });
      await workspace.writeFile("own", "changed");
      writeFileSync(join(source, "data"), "2");
      expect((await workspace.changes()).files.map(({ path }) => path)).toEqual(["own"]);
      await expect(workspace.writeFile("shared/data", "3")).rejects.toMatchObject({ code: "forbidden" });
      const copy = await service.http.createWorkspace({ copyOf: workspace.id });
      expect(await copy.readText("shared/data")).toBe("2");
    });

    test("stops when it is idle, but not under a command, and wakes on use", async () => {
      const workspace = await service.create({ idleSeconds: 0.2, trackChanges: false });
      expect(await workspace.exec("sleep 0.5; echo kept > file")).toMatchObject({ exitCode: 0 });
      await expect.poll(async () => (await service.http.getWorkspace(workspace.id)).status, SOON).toBe("stopped");
      expect(await workspace.readText("file")).toBe("kept\n");
      await expect(workspace.changes()).rejects.toMatchObject({ code: "unsupported" });
    });
  });
}
