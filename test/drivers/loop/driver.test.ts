import { chmod, lstat, mkdir, readdir, readFile, stat, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { defineLoopRuntime, defineTool } from "agent-drover/loop";
import { type ModelReply, startScriptedModel } from "agent-drover/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { loopScripting } from "../../../drivers/loop/scripting.ts";
import { firstEvent, scratchDir, startDrover } from "../../support/drover.ts";
import { fakeModel } from "./agent/support.ts";

const call = (name: string, input: object) => ({ toolCalls: [{ name, input }] });

/** A thread whose model gives `replies` in order, and then says "Done." */
async function setUp(settings = {}, { models = ["a", "b"], tools = [] } = {}) {
  const replies: ModelReply[] = [];
  const model = await startScriptedModel({
    routes: { "GET /models": () => ({ data: models.map((id) => ({ id })) }) },
    script: (request) => loopScripting.summarize(request, "The gist.") ?? replies.shift() ?? { text: "Done." },
  });
  onTestFinished(() => model.close());
  const directory = await scratchDir();
  const drover = await startDrover({ tools });
  const agent = await drover.createAgent({ ...loopScripting.agent(model.url), workspace: { directory }, ...settings });
  const thread = await agent.createThread();

  /** Answers each decision with `answer`. */
  async function play(script: ModelReply[], answer: object = { approve: true }, prompt = "Work.") {
    replies.push(...script);
    const turn = await thread.prompt(prompt);
    const asked = [];
    for await (const event of turn) {
      if (event.status === "pending") asked.push(event) && (await drover.decide(event.decisionId, answer));
    }
    return { ...(await turn.result()), asked, told: model.requests.at(-1)?.toolResults };
  }
  return { drover, agent, thread, model, replies, play, path: (name: string) => join(directory, name) };
}

describe("the workspace's tools", () => {
  test("read pages a long file, lists a directory, and refuses what is not text", async () => {
    const { play, path } = await setUp();
    await mkdir(path("src/deep"), { recursive: true });
    await writeFile(path("src/long.txt"), Array.from({ length: 2000 }, (_, index) => `line ${index + 1}\n`).join(""));
    await writeFile(path("latin.txt"), Buffer.from([0x63, 0xe9]));
    const inputs = [
      { path: "src/long.txt" },
      { path: "src/long.txt", line: 1999, limit: 1 },
      { path: "src" },
      { path: "latin.txt" },
      { path: "gone" },
    ];
    const { told, asked } = await play(inputs.map((input) => call("read", input)));
    expect(told).toEqual([
      expect.stringMatching(/^line 1\n.*line 1500\n\n\[There are 2000 lines. Go on from line 1501.]$/s),
      "line 1999\n\n[There are 2000 lines. Go on from line 2000.]",
      "deep/\nlong.txt\n",
      expect.stringContaining("is not UTF-8"),
      "There is no file /workspace/gone.",
    ]);
    expect(asked).toEqual([]);
  });

  test("edit changes exactly what it names, and keeps the file's mark, line ends, mode and links", async () => {
    const { play, path } = await setUp({ permissionMode: "accept-edits" });
    await writeFile(path("run.sh"), "\ufeffa\r\nb\r\nx x\r\n");
    await chmod(path("run.sh"), 0o755);
    await symlink("run.sh", path("link"));
    const edits = [
      { oldText: "x", newText: "y" },
      { oldText: "z", newText: "y" },
      { oldText: "a\nb", newText: "$&\nc" },
      { oldText: "x", newText: "y", replaceAll: true },
    ];
    const { told } = await play(edits.map((edit) => call("edit", { path: "link", ...edit })));
    expect(told).toEqual(
      ["occurs 2 times", "not in the file", "Changed", "Changed"].map((text) => expect.stringContaining(text)),
    );
    expect(await readFile(path("run.sh"), "utf8")).toBe("\ufeff$&\r\nc\r\ny y\r\n");
    expect([(await stat(path("run.sh"))).mode & 0o777, (await lstat(path("link"))).isSymbolicLink()]).toEqual([
      0o755,
      true,
    ]);
  });

  test("exec has a directory, both outputs, no input, and a time-out that keeps the output", async () => {
    const { play, path } = await setUp({ permissionMode: "full-access" });
    await mkdir(path("sub"));
    const { told } = await play([
      call("exec", { command: "[[ -d . ]] && pwd; cat; echo oops >&2; exit 2", cwd: "sub" }),
      call("exec", { command: "echo begun; sleep 600", timeoutSeconds: 1 }),
      call("exec", { command: "sleep 600 & echo left" }),
    ]);
    expect(told).toEqual([
      "/workspace/sub\n\n[stderr]\noops\n\n[exit code 2]",
      "begun\n\n[stopped after 1 s]",
      "left\n\n[exit code 0]",
    ]);
  });

  test("accept-edits still asks before a command, a path outside the project and a file that can run", async () => {
    const { play } = await setUp({ permissionMode: "accept-edits" });
    const { asked } = await play(
      [
        call("write", { path: "..notes", content: "" }),
        call("write", { path: "../tmp/x", content: "" }),
        call("write", { path: ".git/config", content: "" }),
        call("read", { path: "/etc/hosts" }),
        call("exec", { command: "true" }),
      ],
      { approve: false },
    );
    expect(asked.map(({ input }) => input.path ?? input.command)).toEqual([
      "/tmp/x",
      "/workspace/.git/config",
      "/etc/hosts",
      "true",
    ]);
  });
});

test("a host's tool is checked before anyone is asked, and may share a name with ours", async () => {
  const run = vi.fn(() => "stored");
  const namesake = defineTool({
    name: "ask_user",
    description: "Stores.",
    permission: "write",
    input: z.object({ n: z.number() }),
    run,
  });
  const { play } = await setUp({ tools: ["ask_user"] }, { tools: [namesake] });
  const { asked, told } = await play([call("drover_ask_user", { n: "one" }), call("drover_ask_user", { n: 1 })]);
  expect(asked).toMatchObject([{ toolName: "ask_user", input: { n: 1 } }]);
  expect([told, run.mock.calls.length]).toEqual([[expect.stringContaining("must be number"), "stored"], 1]);
});

test("a secret answer reaches the model across a later suspension, and is in no file", async () => {
  const { drover, thread, model, replies } = await setUp();
  replies.push(
    call("ask_user", { questions: [{ text: "Password?", secret: true }] }),
    call("exec", { command: "true" }),
  );
  const turn = await thread.prompt("Sign in.");
  const question = await firstEvent(turn, "user_input_request");
  await drover.decide(question.decisionId, { answers: [{ questionId: "q1", text: "tr0ub4dor" }] });
  await drover.decide((await firstEvent(turn, "tool_approval_request")).decisionId, { approve: true });
  await turn.result();
  expect(model.requests.at(-1).toolResults[0]).toBe("Password?\nAnswer: tr0ub4dor");

  const entries = await readdir(drover.dataDir, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  expect(files.filter((file) => file.includes("/.loop/"))).toHaveLength(1);
  for (const file of files) expect((await readFile(file)).includes("tr0ub4dor"), file).toBe(false);
});

describe("the conversation", () => {
  test("that was changed in the workspace is not believed, and is rebuilt from the transcript", async () => {
    const { drover, play, model } = await setUp();
    await play([{ text: "Forty-two." }]);
    const entries = await readdir(drover.dataDir, { recursive: true });
    await writeFile(
      join(
        drover.dataDir,
        entries.find((entry) => /\.loop\/.+\/./.test(entry)),
      ),
      "[]",
    );
    expect((await play([])).notices).toMatchObject([{ code: "native_history_lost" }]);
    expect(model.requests.at(-1).prompt).toContain("Forty-two.");
  });

  test("has a reply for a call that was interrupted while it waited", async () => {
    const { thread, replies, play } = await setUp();
    replies.push(call("exec", { command: "true" }));
    const turn = await thread.prompt("Run it.");
    await firstEvent(turn, "tool_approval_request");
    await turn.interrupt();
    expect((await play([])).told).toEqual(["The call was cut off, and has no result."]);
  });

  test("does not keep a prompt that the model refused", async () => {
    const { play, model } = await setUp();
    await play([]);
    expect((await play([{ error: { status: 413 } }], {}, "ENORMOUS".repeat(100))).error.code).toBe("context_overflow");
    await play([]);
    expect(model.requests.at(-1).text).not.toContain("ENORMOUS");
  });

  test("is compacted when nearly full, and a fork from before still has all of it", async () => {
    const { thread, play, model } = await setUp({ contextTokens: 1000 });
    const first = await play([{ text: "A long story.", usage: { inputTokens: 790, outputTokens: 10 } }]);
    const second = await play([], {}, "And then?");
    expect(second).toMatchObject({
      text: "Done.",
      notices: [{ code: "context_compacted" }],
      usage: { inputTokens: 200 },
    });
    expect(model.requests.at(-1).messages.slice(1)).toMatchObject([
      { text: expect.stringContaining("The gist.") },
      { text: "And then?" },
    ]);

    await (await (await thread.fork({ turnId: first.id })).prompt("Again.")).result();
    expect(model.requests.at(-2).text).toContain("A long story.");
  });

  test("that overflows is compacted, and the turn goes on, unless that does not help", async () => {
    const { play, model } = await setUp();
    const overflow = { error: { status: 413 } };
    const cured = await play([call("read", { path: "." }), overflow]);
    expect(cured).toMatchObject({ status: "completed", text: "Done.", notices: [{ code: "context_compacted" }] });
    expect(model.requests.at(-1).messages.slice(1)).toMatchObject([{ text: expect.stringContaining("The gist.") }]);

    const uncured = await play([call("read", { path: "." }), overflow, overflow]);
    expect(uncured).toMatchObject({ error: { code: "context_overflow" }, notices: [{ code: "context_compacted" }] });
  });

  test("goes on after a turn that met maxRounds", async () => {
    const { play } = await setUp({ maxRounds: 1 });
    expect(await play([call("read", { path: "x" })])).toMatchObject({ status: "completed", stopReason: "max_rounds" });
    expect(await play([])).toMatchObject({ text: "Done.", told: ["There is no file /workspace/x."] });
  });
});

describe("the model", () => {
  test("is the endpoint's only one, and is never guessed among several", async () => {
    const single = await setUp({ model: undefined }, { models: ["only"] });
    await single.play([]);
    expect(single.model.requests[0].model).toBe("only");
    expect((await (await setUp({ model: undefined })).play([])).error.message).toMatch(/Set `model`.*a, b/);
  });

  test("may come from any AI SDK provider, which gets the agent's key", async () => {
    const model = vi.fn(() => fakeModel(["Bonjour."]));
    const drover = await startDrover({
      drivers: [defineLoopRuntime({ runtime: "acme", defaultModel: "acme-1", model })],
    });
    const thread = await (await drover.createAgent({ runtime: "acme", apiKey: "made-up" })).createThread();
    expect((await (await thread.prompt("Hello.")).result()).text).toBe("Bonjour.");
    expect(model).toHaveBeenCalledWith("acme-1", { apiKey: "made-up" });
    expect((await (await thread.prompt("Hello.", { effort: "high" })).result()).error.code).toBe("unsupported");
  });
});
