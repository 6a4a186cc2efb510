import { posix } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ApprovalPolicy, grantKey, ruleOn } from "../../src/policy/index.ts";

const root = "/workspace";
const call = (toolName, input) => ({ toolCallId: "c1", toolName, input });
const exec = (command, cwd?) => call("exec", { command, cwd });
const write = (path) => call("write", { path, content: "" });
const patch = (...changes) => call("apply_patch", { changes });
const decide = (policy, asked, planMode = false) =>
  ruleOn(ApprovalPolicy.parse(policy), asked, { root, planMode }).decision;

test.each(["ask", "allow", "deny"])("the policy %s answers every call so", (policy) => {
  for (const asked of [exec("ls"), exec("'"), write("a"), call("other", null)])
    expect(decide(policy, asked)).toBe(policy);
});

test("the first rule that applies wins, and with none a person is asked", () => {
  const rules = [
    { command: "git push", decision: "ask" },
    { command: "git", decision: "allow" },
    { tool: "crm.*", decision: "deny", reason: "Not today." },
  ];
  expect(["git push", "git log", "ls"].map((command) => decide(rules, exec(command)))).toEqual(["ask", "allow", "ask"]);
  expect(ruleOn(rules, call("crm.delete", {}), { root, planMode: false })).toEqual({
    decision: "deny",
    reason: "Not today.",
  });
});

test.each([
  [{ comand: "ls", decision: "allow" }, "comand"],
  [{ command: "ls && pwd", decision: "allow" }, "one command"],
  [{ command: " ", decision: "allow" }, "small"],
  [{ command: "ls", path: "src", decision: "allow" }, "both"],
  [{ tool: "Bash", command: "ls", decision: "deny" }, "exec"],
])("the rule %j is refused", (rule, cause) => {
  expect(ApprovalPolicy.safeParse([rule]).error?.message).toContain(cause);
});

describe("an allow rule for a command", () => {
  const rules = ["git status", "npm run test:*", "ls *"].map((command) => ({ command, decision: "allow" }));

  test.each([
    "git status",
    "  git   status --short\n",
    "'git' \"status\"",
    "git status && ls | ls -l",
    "git status 2>&1",
    "git status >/dev/null # ; rm x",
    "git status 'a; $(b)'",
    "npm run test:unit",
    "ls *.ts",
    "/bin/bash -lc 'git status'",
  ])("admits %j", (command) => expect(decide(rules, exec(command))).toBe("allow"));

  test.each([
    ...[";", "&&", "||", "|", "&", "\n", "|&"].map((operator) => `git status ${operator} rm -rf x`),
    "git status $(rm x)",
    'git status "$(rm x)"',
    "git status `rm x`",
    "git status <(rm x)",
    "git status $X",
    "git status > x",
    "git status &>x",
    "git status >&x",
    "git status >/dev/null/../x",
    "git status#; rm x",
    "git status \\\\\nrm x",
    "git status '",
    "GIT_DIR=x git status",
    "PATH=.; git status",
    "git -c core.fsmonitor=x status",
    "git statusx",
    "git stat*",
    "./git status",
    "./bash -c 'git status'",
    "bash -lc 'git status; rm x'",
    "bash -c 'git status' > x",
    "sudo git status",
    "git status; > x",
    "ls() { ls; }",
    "",
  ])("does not admit %j", (command) => expect(decide(rules, exec(command))).toBe("ask"));
});

describe("a deny rule for a command", () => {
  const rules = [...["rm -rf", "git push"].map((command) => ({ command, decision: "deny" })), { decision: "allow" }];

  test.each([
    "rm -rf x",
    "rm -f -r x",
    "ls; rm -fr x",
    "A=1 rm -rf x",
    "/bin/rm -rf x",
    "r\\m -rf x",
    "'r'm -rf x",
    "$'\\x72m' -rf x",
    "{rm,-rf,x}",
    "/bin/r? -rf x",
    "$(echo rm) -rf x",
    "rm $FLAGS x",
    'echo "$(rm -rf x)"',
    "echo `rm -rf x`",
    "cat <(rm -rf x)",
    ">log rm -rf x",
    "12>log rm -rf x",
    "A\\\n=1 rm -rf x",
    "for a do rm -rf x; done",
    "(cd a && rm -rf x)",
    "if true; then rm -rf x; fi",
    "case a in a) rm -rf x;; esac",
    "sudo -u root env A=1 rm -rf x",
    "ls | xargs rm -rf",
    "find . -exec rm -rf {} +",
    "bash -ec 'ls; rm -rf x'",
    "eval 'rm' '-rf x'",
    "echo 'rm -rf x' | sh",
    "cat <<EOF\n$(rm -rf x)\nEOF",
    "eval 'A=1 rm -rf x'",
    "env -S'rm -rf x'",
    "git -C repo push",
    "git $VERB",
  ])("catches %j", (command) => expect(decide(rules, exec(command))).toBe("deny"));

  test.each([
    "rm x",
    "echo 'rm -rf x'",
    'echo "$HOME" > out',
    "grep -rf rm .",
    "git add *.ts",
    'for f in *.ts; do wc -l "$f"; done',
    "[ -f a ] && timeout 5 npm test",
    "bash scripts/build.sh",
    "cat > notes <<'EOF'\nrm -rf isn't run\nEOF",
    "git commit -m \"$(cat <<'EOF'\nDon't push (yet)\nEOF\n)\"",
  ])("leaves %j alone", (command) => expect(decide(rules, exec(command))).toBe("allow"));
});

describe("a rule for a path", () => {
  const rules = [
    { path: ".env", decision: "deny" },
    { tool: "edit", path: "src/**/*.ts", decision: "allow" },
    { path: "./docs/", decision: "allow" },
  ];

  test.each([
    ["src/a.ts", "allow"],
    ["/workspace//src/./deep/.a.ts", "allow"],
    ["docs/a/b.md", "allow"],
    ["docs-old/a.md", "ask"],
    ["src/../a.ts", "ask"],
    ["/workspace-2/src/a.ts", "ask"],
    ["docs/../.env", "deny"],
    ["docs/.env", "deny"],
    ["~/x", "deny"],
  ])("rules on %s: %s", (path, decision) => expect(decide(rules, write(path))).toBe(decision));

  test("judges a patch on all its files, and on where they move", () => {
    expect(decide(rules, patch({ path: "src/a.ts" }, { path: "docs/b" }))).toBe("allow");
    expect(decide(rules, patch({ path: "src/a.ts" }, { path: "b" }))).toBe("ask");
    expect(decide(rules, patch({ path: "src/a.ts", movedTo: ".env" }))).toBe("deny");
    expect(decide(rules.slice(1), patch())).toBe("ask");
  });

  test("allows exactly the paths that resolve to under it", () => {
    const path = fc
      .array(fc.constantFrom("docs", "..", ".", "", "workspace", "a"), { minLength: 2 })
      .map((names) => names.join("/"));
    fc.assert(
      fc.property(path, (text) => {
        const isInside = `${posix.resolve(root, text)}/`.startsWith("/workspace/docs/");
        expect(decide(rules, write(text)) === "allow").toBe(isInside);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe("in plan mode", () => {
  test.each([
    "ls -la",
    "cat a | grep b",
    "git diff HEAD",
    "cd /workspace && git status",
    "cd src && ls",
    "rg -n x src",
    "sed -n '1,20p' a",
    "bash -lc 'find . -name a'",
  ])("%j is still allowed", (command) => expect(decide("allow", exec(command), true)).toBe("allow"));

  test.each([
    "touch a",
    "echo a > b",
    "find . -delete",
    "find *",
    "git diff --output=a",
    "sed -n 1p -i a",
    "rg --pre sh x",
    "cat $(touch a)",
    "./ls",
    "cd vendor && git status",
  ])("%j is denied", (command) => expect(decide("allow", exec(command), true)).toBe("deny"));

  test("git is not run in a directory that may be a repository of the project's making", () => {
    expect(decide("allow", exec("git status", "vendor"), true)).toBe("deny");
    expect(decide("allow", exec("git status", "/workspace/"), true)).toBe("allow");
  });

  test("edits and unknown tools are denied with a reason, and a person may still be asked", () => {
    expect(ruleOn("allow", write("a"), { root, planMode: true }).reason).toContain("Plan mode");
    expect(decide("allow", call("deploy", {}), true)).toBe("deny");
    expect(decide("allow", call("read", { path: "a" }), true)).toBe("allow");
    expect(decide("ask", write("a"), true)).toBe("ask");
  });
});

test("a grant covers the same command, edits inside the project, or the same other tool", () => {
  const groups = [
    [exec("npm test"), exec("npm test\n", "/workspace")],
    [exec("npm test", "/tmp")],
    [exec("npm test; rm x")],
    [write("a"), call("edit", { path: "/workspace/b" }), patch({ path: "c", movedTo: "..d" })],
    [call("read", { path: "a" })],
    [write("../etc/a"), patch({ path: "b" }, { path: "/etc/a" })],
    [write("/etc/b")],
    [write(".git/hooks/pre-commit")],
    [write(".envrc")],
    [write("api/.claude/settings.json")],
    [patch()],
    [call("deploy", { to: "a" }), call("deploy", { to: "b" })],
    [call("edit:project", {})],
  ].map((calls) => new Set(calls.map((asked) => grantKey(asked, { root }))));
  expect(groups.map((keys) => keys.size)).toEqual(groups.map(() => 1));
  expect(new Set(groups.flatMap((keys) => [...keys])).size).toBe(groups.length);
});

test("a malformed call is never allowed by a narrow rule", () => {
  const rules = [
    { command: "git status", decision: "allow" },
    { path: "/srv/docs", decision: "allow" },
  ];
  const input = fc.oneof(
    fc.jsonValue(),
    fc.record({ command: fc.string(), path: fc.string(), changes: fc.jsonValue() }),
  );
  fc.assert(
    fc.property(fc.constantFrom("exec", "write", "apply_patch", "search"), input, (toolName, value) => {
      expect(decide(rules, call(toolName, value))).toBe("ask");
      expect(grantKey(call(toolName, value), { root }).length).toBeLessThan(60);
    }),
    { seed: 2, numRuns: 1000 },
  );
});

test.each(["$(", "(", "a;", "env ", "'", "a[;", "\\\n", "eval 'eval a' "])("200 KB of %j gets a ruling", (piece) => {
  const rules = [{ command: "rm", decision: "deny" }, { decision: "allow" }];
  expect(decide(rules, exec(`${piece.repeat(200_000 / piece.length)}\nrm x`))).toBe("deny");
});
