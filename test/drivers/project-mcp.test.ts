import { readFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { useStage } from "../support/stage.ts";

const CONFIGS = {
  codex: [".codex/config.toml", '[mcp_servers.forms]\ncommand = "node"\nargs = ["server.mjs"]\nrequired = true'],
  "claude-code": [".mcp.json", JSON.stringify({ mcpServers: { forms: { command: "node", args: ["server.mjs"] } } })],
};
const properties = { age: { type: "integer" }, colour: { type: "string", enum: ["red", "blue"] } };
const FORM = { message: "About you", requestedSchema: { type: "object", properties } };
const PAGE = { mode: "url", message: "Link it", url: "https://example.com/link", elicitationId: "e1" };

describe.each(Object.entries(CONFIGS))("a repository's MCP server on %s", (runtime, [file, config]) => {
  const begin = useStage(runtime);
  async function setUp() {
    const stage = await begin();
    await stage.file(file).write(config);
    await stage.file("server.mjs").write(await readFile(new URL("mcp-server.mjs", import.meta.url), "utf8"));
    return [stage, await stage.agent({ projectConfig: "all", approvals: "ask" })];
  }

  test("is approved under its own call, and puts a form and a link to a person", async () => {
    const [stage, agent] = await setUp();
    const thread = await agent.createThread();
    const answers = [
      { questionId: "q1", value: 42 },
      { questionId: "q2", text: "blue" },
    ];
    for (const [input, card, answer, outcome] of [
      [FORM, { purpose: "form" }, { answers }, '{"age":42,"colour":"blue"}'],
      [PAGE, { purpose: "url", url: PAGE.url }, { approve: true }, '"accept"'],
    ]) {
      const play = stage.play(stage.calls.hostTool("forms", "elicit", input));
      const run = await stage.start(thread, play);
      const approval = await run.first("tool_approval_request");
      await stage.drover.decide(approval.decisionId, { approve: true });
      const question = await run.first("user_input_request");
      await stage.drover.decide(question.decisionId, answer);
      await run.ends("completed");
      expect(approval).toMatchObject({ toolCallId: run.onlyCall().toolCallId, toolName: "forms.elicit", input });
      expect(question).toMatchObject(card);
      expect(play.last.toolResults[0].replaceAll("\\", "")).toContain(outcome);
    }
    expect((await thread.command("mcp")).data.servers).toContainEqual(
      expect.objectContaining({ name: "forms", tools: ["elicit"] }),
    );
    await thread.delete();
  });

  test("ends with its thread", async () => {
    const [stage, agent] = await setUp();
    const threads = [await agent.createThread(), await agent.createThread()];
    await Promise.all(threads.map((thread) => stage.converse(thread)));
    const living = "$(for pid in $(cat server-pids); do test -e /proc/$pid && echo; done | wc -l)";
    const output = async (command) =>
      (await stage.complete(await stage.thread(), stage.play(stage.calls.exec(command))))
        .onlyCall()
        .result.stdout.trim();
    expect(await output(`echo ${living}`)).toBe("2");
    for (const thread of threads) await thread.delete();
    expect(await output(`until test ${living} = 0; do sleep 0.05; done; echo gone`)).toBe("gone");
  });
});
