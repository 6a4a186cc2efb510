import { beforeAll, describe, expect, test } from "vitest";
import type { Workspace } from "../../../src/index.ts";
import { startGitServer } from "../fixtures/git-server.ts";
import type { Rig } from "../support.ts";
import { useService } from "./service.ts";

const TOKEN = "made-up-token-5d41402a";
const IDENTITY = "git config user.name Test; git config user.email test@test.invalid";

export function repositories(rig: Rig) {
  describe("a private repository", () => {
    const service = useService(rig);
    let server: Awaited<ReturnType<typeof startGitServer>>;
    let source: object;
    let workspace: Workspace;
    beforeAll(async () => {
      server = await startGitServer(rig, TOKEN);
      source = { git: server.url, credentialId: (await service.http.createCredential({ apiKey: TOKEN })).id };
      workspace = await service.create({ source: { ...source, ref: "topic" }, setup: IDENTITY });
    });

    test("is cloned and fetched, and its token is in no file, variable or command line", async () => {
      const { stdout } = await workspace.exec(
        "git fetch && cat file && git branch --show-current && git config remote.origin.url",
      );
      expect(stdout).toBe(`topic\ntopic\n${server.url}\n`);
      const own = rig.defaults?.backend === "host" ? "self" : "[0-9]*";
      const dump = `GIT_TRACE_CURL=1 GIT_TRACE_REDACT=0 git fetch 2>&1; cat /proc/${own}/environ /proc/${own}/cmdline
        find . ~/.. -type f -exec cat {} +`;
      const seen = await workspace.exec(dump);
      expect([seen.truncated, seen.stdout.includes("Send header"), seen.stdout.includes("insteadOf")]).toEqual([
        false,
        true,
        true,
      ]);
      for (const secret of [TOKEN, btoa(`x-access-token:${TOKEN}`)]) expect(seen.stdout).not.toContain(secret);
    });

    test("is pushed to by the caller, and by the agent only once that is allowed", async () => {
      const refused = await workspace.exec("head -c 2000000 /dev/urandom > large; git push origin HEAD:agent");
      expect(refused.stderr).toContain('"allowPush"');
      const { commit } = await workspace.push({ branch: "review/1", message: "Add a large file" });
      expect(server.git("log -1 --format='%H %s' review/1")).toBe(`${commit} Add a large file`);
      await expect(workspace.push({ branch: "main" })).rejects.toMatchObject({ code: "conflict" });
      expect(server.git("branch --list agent")).toBe("");

      await workspace.update({ allowPush: true });
      expect(await workspace.exec("git push -q origin HEAD:agent")).toMatchObject({ exitCode: 0 });
      expect(server.git("rev-parse agent")).toBe(commit);
    });

    test("that refuses the token says so, without repeating it", async () => {
      const { id: credentialId } = await service.http.createCredential({ apiKey: "made-up-wrong-key" });
      const { code, message } = await service.create({ source: { ...source, credentialId } }).catch((error) => error);
      expect([code, message]).toEqual(["setup_failed", expect.stringContaining("It refused the credential")]);
      expect(message).toContain("Bad: Basic [redacted] x-access-token:[redacted]");
    });
  });
}
