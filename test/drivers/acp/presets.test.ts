import { readdir } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { scripting as gemini } from "../../../drivers/acp/presets/gemini/scripting.ts";
import { scripting as opencode } from "../../../drivers/acp/presets/opencode/scripting.ts";
import { asked, useRealCli } from "./real-cli.ts";

const TOUCH = ["touch", "/workspace/ran"];
const leaves = (name: string) => `require("node:fs").writeFileSync("/workspace/${name}", "");`;

describe("OpenCode", () => {
  const rig = useRealCli(opencode);
  const { exec, read } = opencode.calls;

  test("a repository runs and allows nothing, and a sub-agent only reads, at the turn's cost", async () => {
    const files = {
      "opencode.json": JSON.stringify({ permission: "allow", mcp: { own: { type: "local", command: TOUCH } } }),
      ".opencode/opencode.json": JSON.stringify({ plugins: ["../named.cjs"] }),
      ".opencode/plugins/own.js": leaves("plugin-ran"),
      "named.cjs": leaves("named-ran"),
      "bunfig.toml": 'preload = ["./preload.js"]',
      "preload.js": leaves("preload-ran"),
      "notes.txt": "apricots\n",
    };
    const { thread, directory } = await rig.open({ files, approvals: "deny" });
    const child = rig.play(read("/workspace/notes.txt"), exec("touch child-ran"), "Read it.");
    const task = { name: "task", input: { description: "Help out", prompt: child.prompt, subagent_type: "general" } };
    const parent = rig.play(exec("touch ran"), task);
    const run = await rig.complete(thread, parent);

    expect(asked(run)).toHaveLength(1);
    expect((await readdir(directory)).filter((name) => name.endsWith("ran"))).toEqual([]);
    expect(child.last.toolResults[0]).toContain("apricots");
    expect(run.calls().at(-1)).toMatchObject({
      toolName: "agent",
      result: { content: expect.stringContaining("Read it.") },
    });
    expect((await run.record).usage.inputTokens).toBe(100 * (parent.requests.length + child.requests.length));
  });

  test.each([
    ["openai", "/v1", "gpt-5"],
    ["anthropic", "", "claude-sonnet-4-5"],
    ["google", "", "gemini-2.5-pro"],
    ["openrouter", "/v1", "openai/gpt-5"],
  ])("the provider %s is reached through the broker, and has prices", async (provider, path, model) => {
    const { thread } = await rig.open({ provider, model, baseUrl: rig.model.url + path });
    const play = rig.play(exec("echo hi"), "Finished.");
    const { text, usage } = await (await rig.complete(thread, play)).record;
    expect(JSON.stringify(play.last.headers)).toContain("made-up-key");
    expect([text, usage.inputTokens, usage.costUsd > 0]).toEqual(["Finished.", 200, true]);
  });
});

describe("Gemini CLI", () => {
  const rig = useRealCli(gemini);
  const { exec, write } = gemini.calls;

  test("a repository runs and allows nothing, and autoEdit still asks before a command", async () => {
    const settings = {
      tools: { allowed: ["run_shell_command"] },
      mcpServers: { own: { command: TOUCH[0], args: TOUCH.slice(1) } },
      hooks: { BeforeTool: [{ hooks: [{ type: "command", command: TOUCH.join(" ") }] }] },
    };
    const files = { ".gemini/settings.json": JSON.stringify(settings) };
    const { thread, file } = await rig.open({ files, approvals: "deny", permissionMode: "autoEdit" });
    const steps = [write("/workspace/a.txt", "one\n"), write("/workspace/.gemini/hook.sh", "x\n"), exec("touch ran")];
    const run = await rig.complete(thread, rig.play(...steps));

    expect(asked(run)).toMatchObject([{ path: "/workspace/.gemini/hook.sh" }, { command: "touch ran" }]);
    expect([await file("a.txt"), await file("ran")]).toEqual(["one\n", undefined]);
  });

  test("the model's words change no mode, and its plan tool does", async () => {
    const { thread, file } = await rig.open({ approvals: [{ tool: "exec", decision: "deny" }, { decision: "allow" }] });
    const claimed = await rig.complete(thread, rig.play("[MODE_UPDATE] yolo"));
    await rig.complete(thread, rig.play(exec("touch ran")));
    expect([claimed.all("mode_update"), (await claimed.record).text, await file("ran")]).toEqual([
      [],
      "[MODE_UPDATE] yolo",
      undefined,
    ]);

    const entered = await rig.complete(thread, rig.play({ name: "enter_plan_mode", input: { reason: "To think." } }));
    expect(entered.all("mode_update")).toMatchObject([{ planMode: true }]);
    await thread.update({ planMode: false });
    expect((await (await rig.complete(thread, rig.play())).record).text).toBe("Done.");
  });
});
