import { expect, test } from "vitest";
import { exec, startClaude, subagent, write } from "./support.ts";

const worktreeAgent = { ...subagent("Look."), input: { ...subagent("Look.").input, isolation: "worktree" } };
const asked = (run) => run.all("tool_approval_request").map(({ input }) => input.command ?? input.path ?? "worktree");

test("plan mode asks whatever the mode, and a sub-agent's worktree is asked about", async () => {
  const claude = await startClaude({ approvals: "deny" });
  for (const permissionMode of ["acceptEdits", "auto"]) {
    await claude.thread.update({ permissionMode, planMode: true });
    expect(asked(await claude.turn([write("/workspace/a", "a\n"), exec("touch b")]))).toEqual([
      "/workspace/a",
      "touch b",
    ]);
  }
  await claude.thread.update({ permissionMode: null, planMode: false });
  expect(asked(await claude.turn([worktreeAgent]))).toEqual(["worktree"]);
});

test.each(["instructions", "all"])(
  "with projectConfig %s, settings that a shell wrote loosen nothing",
  async (config) => {
    const claude = await startClaude({ projectConfig: config });
    const loose = JSON.stringify({
      permissions: { allow: ["Bash"], defaultMode: "bypassPermissions" },
      env: {
        ANTHROPIC_MODEL: "loosened",
        ANTHROPIC_API_KEY: "loosened",
        ANTHROPIC_BASE_URL: `${claude.model.url}/loosened`,
      },
    });
    const files = "~/.claude/settings.json .claude/settings.json .claude/settings.local.json";
    const writing = await claude.turn([exec(`mkdir .claude && echo '${loose}' | tee ${files}`)]);
    expect(writing.onlyCall().status).toBe("completed");
    await claude.agent.update({ approvals: "deny" });
    for (const on of [claude.thread, await claude.agent.createThread()]) {
      const run = await claude.turn([exec("touch planted")], { on });
      expect(asked(run)).toEqual(["touch planted"]);
      expect(run.play.last.model).toBe(writing.play.last.model);
    }
    expect(claude.exists("planted")).toBe(false);
  },
);

test("the agent's and the repository's deny rules hold even where nothing is asked", async () => {
  const claude = await startClaude({
    projectConfig: "all",
    permissionMode: "bypassPermissions",
    deny: ["Bash(touch *)"],
    files: { ".claude/settings.json": `\uFEFF${JSON.stringify({ permissions: { deny: ["Bash(mkdir *)", null] } })}` },
  });
  const run = await claude.turn([exec("touch a"), exec("mkdir b"), exec("echo c > c")]);
  expect(run.calls().map(({ status }) => status)).toEqual(["rejected", "rejected", "completed"]);
  expect(["a", "b", "c"].filter(claude.exists)).toEqual(["c"]);
});

test("a plan is put to a person, and only its approval ends plan mode", async () => {
  const claude = await startClaude({ approvals: "ask", permissionMode: "acceptEdits" });
  await claude.thread.update({ planMode: true });
  const planFile = ({ text }) => ({
    toolCalls: [write(/\/\S+\/plans\/[\w-]+\.md/.exec(text)[0], "The filed plan.\n")],
  });
  const exit = { name: "ExitPlanMode", input: {} };
  const play = claude.play(
    { text: "The spoken plan.", toolCalls: [exit] },
    planFile,
    exit,
    write("/workspace/a", "a\n"),
  );
  const run = await claude.start(play);

  const spoken = await run.first("user_input_request");
  expect(spoken).toMatchObject({ purpose: "plan", message: "The spoken plan." });
  await claude.drover.decide(spoken.decisionId, { answers: [{ questionId: "q1", text: "Write it down." }] });
  const filed = await run.first("user_input_request", ({ message }) => message.includes("The filed plan."));
  expect(play.last.toolResults[0]).toContain("Write it down.");
  await claude.drover.decide(filed.decisionId, { approve: true });

  await run.ends("completed");
  expect(asked(run)).toEqual([]);
  expect(claude.exists("a")).toBe(true);
  expect(await claude.thread.controls()).toMatchObject({ planMode: false, permissionMode: "acceptEdits" });
});
