import { relative } from "node:path";
import { expect, test } from "vitest";
import { StagedRepositories } from "../../src/workspace/backends/git/staged.ts";
import { useRig } from "./support.ts";

const rig = useRig();

const nested = (init = "") => `git init -q ${init} .; mkdir a; touch a/file a/file2 z; git add .; git commit -qm first
  git clone -q . a/inner; git add a/inner; touch a/intended; git add -N a/intended`;
const PROGRAM = "git -C a/inner config core.fsmonitor program";
const INNER = ["a/inner/.git"];

test.for([
  ["a plain clone", nested(), []],
  ["a submodule", `${nested()}; git submodule -q add "$PWD" module; git -C module sparse-checkout set a`, []],
  ["a clone that is not staged", `${nested()}; ${PROGRAM}; git rm -qf --cached a/inner`, []],
  ["a program", `${nested()}; ${PROGRAM}`, INNER],
  ["a hook", `${nested()}; touch a/inner/.git/hooks/post-index-change`, INNER],
  ["an include", `${nested()}; git -C a/inner config include.path ../more`, INNER],
  ["another working tree", `${nested()}; git -C a/inner config core.worktree ../../..`, INNER],
  ["a setting after a header", `${nested()}; echo '[core] fsmonitor = program' >> a/inner/.git/config`, INNER],
  ["a configuration that is a pipe", `${nested()}; rm a/inner/.git/config; mkfifo a/inner/.git/config`, INNER],
  [
    "a .git that points elsewhere",
    `${nested()}; ${PROGRAM}; mv a/inner/.git b; echo 'gitdir: ../../b' > a/inner/.git`,
    INNER,
  ],
  ["an index of version 4", `${nested()}; git update-index --index-version 4; ${PROGRAM}`, INNER],
  ["SHA-256", `${nested("--object-format=sha256")}; ${PROGRAM}`, INNER],
  [
    "a repository within a plain one",
    `${nested()}; cd a/inner; git clone -q . a/inner; git add a; ${PROGRAM}`,
    ["a/inner/a/inner/.git"],
  ],
  ["a split index", `${nested()}; git update-index --split-index`, [".git/index"]],
  ["an index with offsets", `${nested()}; git -c index.threads=2 add a/intended`, [".git/index"]],
  ["an index that is cut short", `${nested()}; truncate -s 100 .git/index`, [".git/index"]],
])("what is staged is judged: %s", async ([, script, expected]) => {
  const directory = rig.directory(script);
  const staged = await new StagedRepositories().below([directory]);
  expect(staged.filter(({ isPlain }) => !isPlain).map(({ path }) => relative(directory, path))).toEqual(expected);
});
