import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { ruleOn } from "../../src/policy/index.ts";

/** Bash is the judge: `good` and `bad` are functions, no program is on the path, and `bad` leaves a file behind. */
async function effectsOf(scripts) {
  const directory = await mkdtemp(join(tmpdir(), "drover-shell-"));
  onTestFinished(() => rm(directory, { recursive: true }));
  await Promise.all(scripts.map((_script, index) => mkdir(join(directory, `${index}`))));
  await writeFile(join(directory, "scripts"), scripts.map((script) => `${script}\0`).join(""));
  const judge = `good() { :; }; bad() { : > ran-bad; }; V=bad; PATH=; n=0
    while IFS= read -r -d '' script; do (cd $n; eval "$script"; wait) </dev/null; n=$((n+1)); done < scripts`;
  await execa("/bin/bash", ["-c", judge], { cwd: directory, extendEnv: false, env: {} });
  return Promise.all(scripts.map((_script, index) => readdir(join(directory, `${index}`))));
}

const noise = [
  ..."'\"`\\\n\t #;&|(){}<>$!=*",
  "$(",
  "${",
  "$V",
  "<(",
  "<<E\n",
  "<<'E'\n",
  "\nE\n",
  "\\\n",
  "$'",
  "&&",
  "2>&1",
  "A=",
  "eval ",
  "bad",
  " bad ",
  ";bad",
  "good ",
  "ba",
  "d",
];
const piece = fc.constantFrom(...noise);
const { script } = fc.letrec((tie) => ({
  script: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("good", "bad", "good bad"),
    fc.tuple(tie("script"), fc.array(piece, { maxLength: 3 }), tie("script")).map((parts) => parts.flat().join("")),
    fc
      .tuple(
        fc.constantFrom(
          "good '@'",
          'good "@"',
          'good "$(@)"',
          "good `@`",
          "(@)",
          "{ @; }",
          "good <<E\n@\nE",
          "good #@",
          "eval '@'",
          "A=$(@) good",
        ),
        tie("script"),
      )
      .map(([frame, inner]) => frame.replace("@", () => inner)),
  ),
}));
const scripts = [...new Set(fc.sample(script, { seed: 3, numRuns: 6000 }))];
const allowedBy = (rules) =>
  scripts.filter(
    (command) =>
      ruleOn(rules, { toolCallId: "c", toolName: "exec", input: { command } }, { root: "/", planMode: false })
        .decision === "allow",
  );

test("what an allow rule admits runs nothing else in bash, and writes no file", async () => {
  const allowed = allowedBy([{ command: "good", decision: "allow" }]);
  const effects = await effectsOf(["bad", ...allowed]);
  expect(effects.shift()).toEqual(["ran-bad"]);
  expect(allowed.length).toBeGreaterThan(200);
  expect(allowed.filter((_script, index) => effects[index].length > 0)).toEqual([]);
});

test("what a deny rule lets by does not run the command in bash", async () => {
  const allowed = allowedBy([{ command: "bad", decision: "deny" }, { decision: "allow" }]);
  const effects = await effectsOf(allowed);
  expect(allowed.length).toBeGreaterThan(200);
  expect(allowed.filter((_script, index) => effects[index].includes("ran-bad"))).toEqual([]);
});
