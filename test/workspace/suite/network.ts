import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { startGitServer } from "../fixtures/git-server.ts";
import { type Rig, SOON, sh } from "../support.ts";

/** The tests' servers are on the host's loopback, which a workspace's tools would otherwise look for on their own. */
export const THROUGH_PROXY = { env: { no_proxy: "", NO_PROXY: "" } };

export function network(rig: Rig) {
  describe("the network", () => {
    const status = async (workspace, url) => {
      const script = `curl -so /dev/null -w '%{http_code} ' ${url}; curl -pso /dev/null -w '%{http_connect}' ${url}`;
      return (await sh(workspace, script, THROUGH_PROXY)).stdout;
    };

    test("is closed, then open to listed hosts alone, and as public never to the host itself", async () => {
      const reached = [];
      const [listed, other] = await Promise.all(
        ["listed", "other"].map((name) => rig.listen((_request, response) => response.end(String(reached.push(name))))),
      );
      const workspace = await rig.open();
      const notices = [];
      using _ = workspace.onNotice((notice) => notices.push(notice));
      const enforce = (policy) => rig.manager.open(workspace.id, { ...workspace.spec, network: policy });

      expect(await status(workspace, listed.url)).toBe("403 403");
      expect(notices).toEqual([
        {
          code: "egress_refused",
          message: expect.stringContaining('Add 127.0.0.1 to the workspace\'s "network" setting'),
          args: { host: "127.0.0.1", port: String(listed.port), setting: "network" },
        },
      ]);

      const git = await startGitServer(rig);
      await enforce([`127.0.0.1:${listed.port}`, `127.0.0.1:${git.port}`]);
      expect([await status(workspace, listed.url), await status(workspace, other.url)]).toEqual(["200 200", "403 403"]);
      expect((await sh(workspace, `git clone -q ${git.url} && cat repo/file`, THROUGH_PROXY)).stdout).toBe("2");

      await enforce("public");
      for (const host of ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"]) {
        expect([host, await status(workspace, `http://${host}:${listed.port}`)]).toEqual([host, "403 403"]);
      }
      expect(reached).toEqual(["listed", "listed"]);
    });

    test("cuts a connection that its new policy would not allow", async () => {
      let waiting = 0;
      const { url, port } = await rig.listen(() => waiting++);
      const workspace = await rig.open({ network: [`127.0.0.1:${port}`] });
      const script = `curl -s ${url} || echo cut & curl -ps ${url} || echo cut; wait`;
      const child = await workspace.spawn({ command: "sh", args: ["-c", script], ...THROUGH_PROXY });
      await expect.poll(() => waiting, SOON).toBe(2);
      workspace.renew("none");
      expect(await text(child.stdout)).toBe("cut\ncut\n");
    });
  });
}
