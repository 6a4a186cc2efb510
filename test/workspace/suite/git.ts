import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Workspace } from "../../../src/port/workspace.ts";
import { GIT_ENV, type Rig, sh } from "../support.ts";

const REPOSITORY = "git init -q --template= . && git commit -q --allow-empty -m first";

/** The commands that succeeded. */
async function attempt(workspace: Workspace, commands: string[]) {
  const { stdout } = await sh(workspace, commands.map((command) => `(${command}) && echo '${command}'`).join("\n"));
  return stdout.split("\n").filter(Boolean);
}

export function gitProtection(rig: Rig) {
  const git = (cwd: string, ...args: string[]) => execFileSync("git", args, { cwd, env: GIT_ENV }).toString().trim();

  describe("in the user's repository", () => {
    test("an agent can commit, and can change no hook or configuration, nor a submodule's or a worktree's", async () => {
      const directory = rig.directory(`${REPOSITORY}; git clone -q . ../origin-$$
        git submodule -q add ../origin-$$ libs/one; git commit -qm second; git worktree add -q ../tree-$$`);
      const workspace = await rig.open({ directory });
      expect((await sh(workspace, "touch a && git add a && git commit -qm third")).stderr).toBe("");
      expect(git(directory, "log", "-1", "--format=%s")).toBe("third");
      const tampering = [
        "touch .git/hooks/pre-commit",
        "echo >> .git/config",
        "git config core.hooksPath elsewhere",
        "mv .git/hooks .git/old",
        "mv .git old",
        "touch .git/modules/libs/one/hooks/pre-commit",
        "echo >> .git/modules/libs/one/config",
        "mv .git/modules/libs .git/modules/old",
        "echo >> libs/one/.git",
        "mv libs old",
        "echo | tee -a .git/worktrees/*/commondir",
      ];
      expect(await attempt(workspace, [...tampering, "touch libs/one/file"])).toEqual(["touch libs/one/file"]);
    });

    test("hooks and configuration that are kept in the project cannot be changed either", async () => {
      const directory = rig.directory(`${REPOSITORY}; mkdir -p .husky/_ .git/hooks scripts "my hooks"
        touch .husky/pre-commit scripts/check; ln -s ../../scripts/check .git/hooks/pre-push
        touch .husky/_/h; ln -s _/h .husky/commit-msg
        git config core.hooksPath .husky/_; git config include.path ../.gitconfig
        git config -f .gitconfig core.hooksPath "my hooks"`);
      const tampering = [
        "echo >> .husky/pre-commit",
        "touch .husky/post-checkout",
        "touch .husky/_/pre-push",
        "mv .husky old",
        "echo >> scripts/check",
        "mv scripts old",
        "echo >> .gitconfig",
        'touch "my hooks/pre-commit"',
      ];
      const allowed = ["touch scripts/other", "git add -A", "git commit -qm second"];
      expect(await attempt(await rig.open({ directory }), [...tampering, ...allowed])).toEqual(allowed);
    });

    test("a .git that is a file cannot be changed, nor can the hooks that it leads to", async () => {
      const directory = rig.directory("git init -q --separate-git-dir=.store .");
      const commands = ["echo >> .git", "rm .git", "touch .store/hooks/pre-commit", "touch .store/note"];
      expect(await attempt(await rig.open({ directory }), commands)).toEqual(["touch .store/note"]);
    });

    test("a .git that does not exist cannot be made, and leaves no trace; repositories below are protected", async () => {
      const directory = rig.directory("git init -q below");
      const workspace = await rig.open({ directory });
      const commands = ["git init -q", "mkdir -p .git/hooks", "rmdir .git", "touch below/.git/hooks/pre-commit"];
      expect(await attempt(workspace, [...commands, "touch file"])).toEqual(["touch file"]);
      await workspace.stop();
      expect(readdirSync(directory)).toEqual(["below", "file"]);
    });

    test("a redirect to another configuration stops the workspace and is removed", async () => {
      const directory = rig.directory(REPOSITORY);
      const workspace = await rig.open({ directory });
      await sh(workspace, "echo ../other > .git/commondir").catch(() => {});
      expect((await workspace.ended).message).toMatch(/commondir appeared/);
      expect(existsSync(join(directory, ".git/commondir"))).toBe(false);
    });

    test("a staged repository that would have git run a program stops the workspace and is set aside", async () => {
      const directory = rig.directory(REPOSITORY);
      const workspace = await rig.open({ directory });
      const marker = `${directory}.ran`;
      const script = `git clone -q . inner; git add inner; git -C inner config core.fsmonitor 'touch "${marker}"'`;
      await sh(workspace, `${script}; chmod a-w inner`).catch(() => {});
      expect((await workspace.ended).message).toMatch(/what is staged .*inner\/\.git/);
      git(directory, "status");
      expect(existsSync(marker)).toBe(false);
      expect(readdirSync(join(directory, "inner"))).toEqual([expect.stringMatching(/^\.git\.set-aside-/)]);
      chmodSync(join(directory, "inner"), 0o755);
    });

    test("an agent can clone and stage, and a staged repository of the user's keeps its hooks", async () => {
      const directory = rig.directory(`${REPOSITORY}; git clone -q . mine; touch mine/.git/hooks/pre-commit
        git add mine; git commit -qm second`);
      const workspace = await rig.open({ directory });
      const allowed = ["git clone -q . inner", "git -C inner config user.name Agent", "git add -A"];
      expect(await attempt(workspace, [...allowed, "echo >> mine/.git/config"])).toEqual(allowed);
      await workspace.stop();
      expect(["mine", "inner"].filter((name) => existsSync(join(directory, name, ".git")))).toHaveLength(2);
    });

    test("a configuration that the user replaces is protected again", async () => {
      const directory = rig.directory(REPOSITORY);
      const workspace = await rig.open({ directory });
      git(directory, "config", "user.name", "Changed");
      expect((await workspace.ended).message).toMatch(/config was replaced on the host/);
      const again = await rig.manager.open(workspace.id, workspace.spec);
      expect(await attempt(again, ["echo >> .git/config", "grep -q Changed .git/config"])).toEqual([
        "grep -q Changed .git/config",
      ]);
    });
  });
}
