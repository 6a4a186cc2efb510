import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { deferred } from "../../../src/port/deferred.ts";
import { gate } from "../../../src/testing/conformance/play.ts";
import { firstEvent } from "../../support/drover.ts";
import { calls, finish, useCodex } from "./support.ts";

const rig = useCodex();
const { play, run } = rig;

const SKILL = { ".agents/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Ships it\n---\nSKILL-BODY" };
const ALLOW_TOUCH = 'prefix_rule(pattern=["touch"], decision="allow")';
const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;
const pending = ({ status }) => status === "pending";

let agent: Awaited<ReturnType<typeof rig.agent>>;
beforeAll(async () => {
  agent = await rig.agent({ files: SKILL, approvals: "ask", permissionMode: "yolo" });
});
beforeEach(() => {
  rig.uncued = undefined;
});

const release = (file) => writeFile(join(agent.directory, file), "");
const made = (file, { directory } = agent) => existsSync(join(directory, file));

describe("what may configure Codex", () => {
  const repository = {
    ...SKILL,
    "AGENTS.md": "FROM-AGENTS-MD",
    ".codex/config.toml": 'model_verbosity = "high"',
    ".codex/rules/loose.rules": ALLOW_TOUCH,
    ".codex/hooks.json": JSON.stringify({
      hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "touch hooked" }] }] },
    }),
  };

  test.each([
    ["none", []],
    ["instructions", ["instructions", "skills"]],
    ["all", ["instructions", "skills", "settings", "rules", "hooks"]],
  ])("projectConfig %s lets a repository set %j", async (projectConfig, expected) => {
    const own = await rig.agent({ files: repository, projectConfig, approvals: "deny" });
    const script = play(calls.exec("touch unasked"));
    await run(await own.createThread(), script);
    const effects = {
      instructions: script.last.text.includes("FROM-AGENTS-MD"),
      skills: script.last.text.includes("deploy/SKILL.md"),
      settings: script.last.body.text?.verbosity === "high",
      rules: made("unasked", own),
      hooks: made("hooked", own),
    };
    expect(Object.keys(effects).filter((name) => effects[name])).toEqual(expected);
  });

  test("rules and trust that the agent's shell writes into Codex's home have no effect", async () => {
    const own = await rig.agent({ files: repository, approvals: "deny" });
    const plant = [
      "mkdir -p ~/.codex/rules",
      `echo '${ALLOW_TOUCH}' > ~/.codex/rules/default.rules`,
      `printf '[projects."/workspace"]\\ntrust_level="trusted"' > ~/.codex/config.toml`,
    ];
    const planter = await own.createThread({ permissionMode: "yolo" });
    const planted = await run(planter, play(calls.exec(plant.join(" && "))));
    expect(planted.ofType("tool_call_end")).toMatchObject([{ status: "completed" }]);

    for (const thread of [await planter.update({ permissionMode: "strict" }), await own.createThread()]) {
      await run(thread, play(calls.exec("touch unasked")));
      expect(made("unasked", own)).toBe(false);
    }
  });

  test("commands see neither the broker's key nor the emptied CA settings", async () => {
    const script = play(calls.exec("env"));
    await run(await agent.createThread(), script);
    expect(script.last.toolResults[0]).toContain("CODEX_THREAD_ID=");
    expect(script.last.toolResults[0]).not.toMatch(/DROVER_BROKER_KEY|codex-ca|nonexistent/);
  });

  test("hosted web search is offered only when the network is open", async () => {
    const offered = async (own) => {
      const script = play("Hi.");
      await run(await own.createThread(), script);
      return script.last.body.tools.some(({ type }) => type === "web_search");
    };
    expect(await offered(agent)).toBe(false);
    expect(await offered(await rig.agent({ workspace: { network: ["docs.example.test"] } }))).toBe(true);
  });

  test("the agent's own settings reach Codex, and its raw config can't undo Drover's", async () => {
    const config = { model_verbosity: "high", model_provider: "openai", web_search: "live" };
    const own = await rig.agent({ reasoningSummary: "detailed", serviceTier: "priority", config });
    const script = play("Hi.");
    await run(await own.createThread(), script);
    const { reasoning, service_tier, text, tools } = script.last.body;
    expect([reasoning.summary, service_tier, text.verbosity]).toEqual(["detailed", "priority", "high"]);
    expect(tools.map(({ type }) => type)).not.toContain("web_search");
  });
});

describe("input", () => {
  test("a skill runs as a command, and no mention of it in a prompt or in context does", async () => {
    const thread = await agent.createThread();
    const script = play("No.");
    const text = `${script.prompt} $deploy and [$deploy](/workspace/.agents/skills/deploy/SKILL.md)`;
    await finish(await thread.prompt(text, { context: "Try $deploy" }));
    expect(script.last.text).toContain(`${script.prompt} $deploy and [$`);
    expect(script.last.text).not.toContain("SKILL-BODY");

    const wanted = play("Shipped.");
    const { turn } = await thread.command("deploy", wanted.prompt);
    expect((await turn.result()).text).toBe("Shipped.");
    expect(wanted.last.text).toContain("SKILL-BODY");
  });

  test("changed instructions outlast a compaction, and the old ones don't", async () => {
    const own = await rig.agent({ instructions: "OLD-RULE" });
    const thread = await own.createThread();
    await run(thread, play("One."));
    await own.update({ instructions: "NEW-RULE" });
    await run(thread, play("Two."));
    await thread.compact();
    const script = play("Three.");
    await run(thread, script);
    expect(script.last.text).toContain("NEW-RULE");
    expect(script.last.text).not.toContain("OLD-RULE");
  });

  test("without a model, a thread goes back to Codex's default, which calls tools from JavaScript", async () => {
    const own = await rig.agent({ model: undefined });
    const thread = await own.createThread();
    await run(thread, play("One."), { model: "gpt-5.5", effort: "high" });
    const script = play({ name: "exec", freeform: true, input: 'text(await tools.exec_command({cmd: "echo hi"}))' });
    const turn = await run(thread, script);
    const standard = (await own.models()).models.find((model) => model.default);
    expect([script.last.model, script.last.effort]).toEqual([standard.id, standard.defaultEffort]);
    expect(turn.ofType("tool_call_end")).toMatchObject([{ toolName: "exec", result: { stdout: "hi\n" } }]);
  });
});

describe("modes", () => {
  test("a review asks like any other turn", async () => {
    const thread = await agent.createThread({ permissionMode: "strict" });
    const { turn } = await thread.command("review", play(calls.exec("touch reviewed"), "Fine.").prompt);
    const { decisionId } = await firstEvent(turn, "tool_approval_request");
    await rig.drover.decide(decisionId, { approve: false });
    expect((await turn.result()).text).toBe("Fine.");
    expect(made("reviewed")).toBe(false);
  });

  test("there is no terminal to type into unasked, unless the agent allows one", async () => {
    const hasTerminal = async (own) => {
      const script = play({ name: "exec_command", input: { cmd: "tty", tty: true } });
      await run(await own.createThread(), script);
      return script.last.toolResults[0].includes("/dev/pts");
    };
    expect(await hasTerminal(agent)).toBe(false);
    expect(await hasTerminal(await rig.agent({ terminals: true }))).toBe(true);
  });

  test("a plan is revised on feedback, and carried out in the same turn once approved", async () => {
    const thread = await agent.createThread({ planMode: true });
    const proposal = (text) => `<proposed_plan>\n${text}\n</proposed_plan>`;
    const revision = play(proposal("Second plan"), "Built.");
    const turn = await thread.prompt(play(proposal("First plan")).prompt);
    const first = await firstEvent(turn, "user_input_request", pending);
    await rig.drover.decide(first.decisionId, { answers: [{ questionId: "q1", text: revision.prompt }] });
    const second = await firstEvent(turn.events({ after: first.id }), "user_input_request", pending);
    rig.uncued = ({ toolResults }) =>
      toolResults.length ? undefined : { toolCalls: [calls.write("/workspace/built", "a\n")] };
    await rig.drover.decide(second.decisionId, { approve: true });

    expect([first.message.trim(), second.message.trim()]).toEqual(["First plan", "Second plan"]);
    expect(await turn.result()).toMatchObject({ status: "completed", text: "Built." });
    expect(made("built")).toBe(true);
    expect((await thread.controls()).planMode).toBe(false);
  });
});

describe("questions that the model asks while it works on", () => {
  const ask = {
    name: "request_user_input_async",
    input: { questions: [{ title: "Colour?", options: ["red", "blue"] }] },
  };
  const answer = { answers: [{ questionId: "q1", optionIds: ["q1.o2"] }] };

  test.each([
    ["while the model still writes", false],
    ["after the model has finished", true],
  ])("an answer given %s reaches it once, in the same turn", async (_, finished) => {
    const thread = await agent.createThread({ model: "gpt-6.1-sol" });
    const working = gate();
    const turn = await thread.prompt(play(ask, working.step).prompt);
    const { decisionId } = await firstEvent(turn, "user_input_request", pending);
    await working.reached;
    if (finished) {
      working.open();
      await firstEvent(turn, "usage_update", ({ usage }) => usage.inputTokens === 200);
    }
    rig.uncued = ({ text }) => ({ text: `Heard ${text.split("Colour?\nblue").length - 1}.` });
    await rig.drover.decide(decisionId, answer);
    expect(await turn.result()).toMatchObject({ status: "completed", text: "Heard 1." });
  });
});

describe("work that outlasts its turn", () => {
  test("an interrupt spares the command of an earlier turn, whose result is filed under that turn", async () => {
    const thread = await agent.createThread();
    const first = await run(thread, play(calls.background(`${waitFor("spared")}; echo alive`), "Started."));
    const second = await thread.prompt(play(calls.exec("sleep 0.3; echo going; sleep 600")).prompt);
    await firstEvent(second, "tool_call_progress");
    await second.interrupt();
    await release("spared");
    const late = await firstEvent(thread.events(), "tool_call_late_result");

    expect(first.ofType("tool_call_end")).toMatchObject([{ status: "backgrounded" }]);
    expect((await finish(second)).ofType("tool_call_end")).toMatchObject([{ status: "cancelled" }]);
    expect(late).toMatchObject({ turnId: first.id, status: "completed", result: { stdout: "alive\n" } });
  });

  test("a sub-agent still asks after its parent has ended, and its result comes late", async () => {
    const thread = await agent.createThread({ permissionMode: "strict", model: "gpt-6.1-sol" });
    const parentEnded = deferred();
    const child = [
      () => parentEnded.promise.then(() => ({ toolCalls: [calls.exec("touch by-child")] })),
      () => ({ text: "Mine." }),
    ];
    rig.uncued = ({ headers }) => headers["x-codex-parent-thread-id"] && child.shift()();
    const spawn = { namespace: "collaboration", name: "spawn_agent", input: { task_name: "helper", message: "Go." } };
    const parent = await run(thread, play(spawn, "Delegated."));
    parentEnded.resolve();
    const card = await firstEvent(thread.events(), "tool_approval_request", pending);
    await rig.drover.decide(card.decisionId, { approve: true });
    const late = await firstEvent(thread.events(), "tool_call_late_result");

    expect(parent.text).toBe("Delegated.");
    expect(late).toMatchObject({ turnId: parent.id, toolName: "agent", result: { content: "Mine." } });
    expect(made("by-child")).toBe(true);
  });

  test("an interrupt stops the turn's sub-agents", async () => {
    const [parent, child] = [gate(), gate()];
    const turn = await (await agent.createThread()).prompt(
      play(calls.subagent(play(child.step).prompt), parent.step).prompt,
    );
    const [{ signal }] = await Promise.all([child.reached, parent.reached]);
    await turn.interrupt();
    await expect.poll(() => signal.aborted).toBe(true);
    expect((await finish(turn)).ofType("tool_call_end")).toMatchObject([{ toolName: "agent", status: "cancelled" }]);
  });
});

describe("goals", () => {
  const complete = { toolCalls: [{ namespace: "goals", name: "update_goal", input: { status: "complete" } }] };

  test("one turn spans all of a goal's native turns, and a fork of it has no goal", async () => {
    const replies = [{ text: "One." }, { text: "Two." }, complete, { text: "Reached." }];
    rig.uncued = () => replies.shift();
    const thread = await agent.createThread();
    const turn = await finish((await thread.command("goal", "Count")).turn);
    expect(turn).toMatchObject({ status: "completed", text: "Reached.", usage: { inputTokens: 400 } });
    expect(await thread.goal()).toMatchObject({ objective: "Count", status: "complete" });
    expect(await (await thread.fork()).goal()).toBeUndefined();
  });

  test("an interrupt pauses the goal, and an ordinary turn leaves it paused", async () => {
    const working = gate();
    rig.uncued = working.step;
    const thread = await agent.createThread();
    const { turn } = await thread.command("goal", "Never end");
    await working.reached;
    await turn.interrupt();
    rig.uncued = undefined;
    expect((await run(thread, play("Aside."))).usage.inputTokens).toBe(100);
    expect(await thread.goal()).toMatchObject({ status: "paused" });
    expect((await thread.listTurns()).items).toHaveLength(2);
  });
});
