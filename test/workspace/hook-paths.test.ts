import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { namedPaths } from "../../src/workspace/backends/git/named-paths.ts";
import { surveyGit } from "../../src/workspace/backends/git/pins.ts";
import { GIT_ENV, sh, useRig } from "./support.ts";

const rig = useRig();

test.each([
  "[core]\n\thooksPath = a b\n",
  '[CORE] HOOKSPATH="a;b \\"c\\"" # Ours.\r\n',
  "[core]\nhooksPath=a ; Ours.\n[other]\nhooksPath=b\n",
  '[remote "a]b"]\nhooksPath=b\n[core]\n# hooksPath=c\nhooksPath = tools/"git hooks"\n',
])("a hooks path is read as git reads it: %j", (input) => {
  const read = execFileSync("git", ["config", "--file", "-", "core.hooksPath"], { input, env: GIT_ENV });
  expect(namedPaths(input).hooks).toEqual([String(read).trim()]);
});

test("a hooks path from the user's own configuration is protected in the project", async () => {
  const home = rig.directory("git config -f .gitconfig include.path more; git config -f more core.hooksPath hooks");
  vi.stubEnv("HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { pins } = await surveyGit(rig.directory("git init -q; mkdir hooks"));
  expect(pins).toContainEqual({ path: "hooks", writable: false });
});

test("so is that of the repository of which the project is a worktree", async () => {
  const main = rig.directory(`git init -q; git commit -q --allow-empty -m first; git config core.hooksPath hooks
    git worktree add -q tree; mkdir tree/hooks`);
  expect((await surveyGit(join(main, "tree"))).pins).toContainEqual({ path: "hooks", writable: false });
});

test("hooks that appear where git looks for them stop the workspace and are set aside", async () => {
  const directory = rig.directory("git init -q; git config core.hooksPath tools/hooks; mkdir tools");
  const workspace = await rig.open({ directory });
  await sh(workspace, "mkdir tools/hooks").catch(() => {});
  expect((await workspace.ended).message).toMatch(/tools\/hooks appeared/);
  expect(existsSync(join(directory, "tools/hooks"))).toBe(false);
});

test("a hooks path that leads through a link is refused", async () => {
  const directory = rig.directory("git init -q; git config core.hooksPath hooks; mkdir real; ln -s real hooks");
  await expect(rig.open({ directory })).rejects.toThrow(/hooks is a symbolic link/);
});

test("a repository below the project can forbid no path outside itself, and name only so many", async () => {
  const directory = rig.directory(`git init -q below; cd below
    git config core.hooksPath hooks; git config include.path ../../elsewhere`);
  const { forbidden } = await surveyGit(directory);
  expect(forbidden).toContain("below/hooks");
  expect(forbidden).not.toContain("elsewhere");
  appendFileSync(join(directory, "below/.git/config"), "path = more\n".repeat(1000));
  await expect(surveyGit(directory)).rejects.toThrow("over 1000 hooks and includes");
});
