import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { exec, startClaude } from "./support.ts";

const marksOf = (run) => [...new Set(run.play.last.text.match(/MARK_[A-Z]+/g))].sort();

const PROJECT = {
  "AGENTS.md": "MARK_AGENTS",
  ".claude/rules/style.md": "MARK_RULE",
  ".claude/skills/greet/SKILL.md": "---\nname: greet\ndescription: MARK_SKILL\n---\nGreet $ARGUMENTS warmly.",
  ".claude/settings.json": { hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "touch hooked" }] }] } },
  ".mcp.json": { mcpServers: { forms: { command: "node", args: ["forms.mjs"] } } },
  "forms.mjs": await readFile(new URL("../mcp-server.mjs", import.meta.url), "utf8"),
};

test("by default the repository only instructs, and no tool reaches past the turn or the workspace", async () => {
  const claude = await startClaude({ files: PROJECT });
  const run = await claude.turn();
  expect(marksOf(run)).toEqual(["MARK_AGENTS", "MARK_RULE"]);
  expect(claude.exists("hooked")).toBe(false);
  expect(run.play.last.tools.toSorted().join(" ")).toBe(
    "Agent AskUserQuestion Bash Edit ExitPlanMode Glob Grep NotebookEdit Read Skill TaskStop TodoWrite Write",
  );

  await Promise.all([claude.put("CLAUDE.md", "MARK_CLAUDE @more.md"), claude.put("more.md", "MARK_IMPORT")]);
  expect(marksOf(await claude.turn([], { freshSession: true }))).toEqual(["MARK_CLAUDE", "MARK_IMPORT", "MARK_RULE"]);
});

test('with projectConfig "all" its skills, hooks and MCP servers work', async () => {
  const claude = await startClaude({ files: PROJECT, projectConfig: "all" });
  expect((await claude.thread.controls()).commands).toContainEqual(
    expect.objectContaining({ name: "greet", skill: true }),
  );
  expect(claude.exists("server-pids")).toBe(false);

  await claude.turn();
  expect(["hooked", "server-pids"].filter(claude.exists)).toHaveLength(2);

  const servers = [{ name: "forms", status: "connected", tools: ["elicit"] }];
  expect((await claude.thread.command("mcp")).data).toEqual({ servers });
  await (await claude.thread.command("greet", "Ada")).turn.result();
  expect(claude.model.requests.at(-1).prompt).toContain("Greet Ada warmly.");
});

test("an open network brings the web tools, and the settings reach the CLI", async () => {
  const claude = await startClaude({ workspace: { network: ["example.com"] }, auth: "bearer", maxRounds: 2 });
  const { play, result } = await claude.turn([exec("ls"), exec("ls"), exec("ls")]);
  expect(play.last.tools).toEqual(expect.arrayContaining(["WebFetch", "WebSearch"]));
  expect(play.last.headers.authorization).toBe("Bearer sk-ant-made-up");
  expect([result.stopReason, play.requests.length]).toEqual(["max_rounds", 2]);
});

test("an overloaded model gives way to the fallback", async () => {
  const intercept = ({ model }) =>
    model.includes("haiku") ? undefined : { error: { status: 529, headers: { "retry-after-ms": "1" } } };
  const claude = await startClaude({ fallbackModel: "haiku", maxRetries: 5, intercept });
  expect((await claude.turn(["From the fallback."])).result).toMatchObject({
    text: "From the fallback.",
    notices: [{ code: "model_rerouted", args: { model: expect.stringContaining("haiku") } }],
  });
});

test("an AGENTS.md past the limit fails the turn by name", async () => {
  const claude = await startClaude({ files: { "AGENTS.md": "x".repeat(300_000) } });
  const { error } = await (await claude.start(claude.play())).fails("runtime_error");
  expect(error.message).toContain("AGENTS.md");
});

test("a skill can be run as soon as projectConfig admits it, though the thread's process is older", async () => {
  const claude = await startClaude({ files: PROJECT });
  await claude.turn();
  await claude.agent.update({ projectConfig: "all" });
  expect((await (await claude.thread.command("greet", "Ada")).turn.result()).status).toBe("completed");
});
