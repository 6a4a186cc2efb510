import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CONTROLS, nextSteer, puppetSignIn } from "../support/controls.ts";
import { scratchDir } from "../support/drover.ts";
import { TOKEN } from "../support/puppet.ts";
import { openConsole, withBrowser } from "./support.ts";

const exec = { toolCallId: "a", toolName: "exec", input: { command: "npm test" } };
const edit = { toolCallId: "b", toolName: "edit", input: { path: "/workspace/a.js", oldText: "old", newText: "new" } };

const HOSTILE = `<script>window.hit = 1</script>

<img src="http://127.0.0.2:9/a.png" onerror="window.hit = 1"> <iframe src="/healthz"></iframe>

![leak](http://127.0.0.2:9/b.png) ![own](/console/icon.svg) [run](javascript:window.hit=1) [data](data:text/html,x)
[relative](#token=stolen) [fine](https://example.com/)

${"> ".repeat(300)}deep

${"*a [".repeat(30_000)}

The end.`;

withBrowser("the console", () => {
  test("asks for the token, refuses a wrong one, and takes one from the address", async () => {
    const { page, url, button } = await openConsole();
    const response = await page.goto(url);
    expect(response.headers()["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'nonce-/);
    await page.getByLabel("API token").fill("wrong");
    await page.keyboard.press("Enter");
    await page.getByText("wrong, revoked or expired").waitFor();
    await page.goto(`${url}/#token=${TOKEN}`);
    await button("New thread").waitFor();
    expect(page.url()).toBe(`${url}/`);
    await button("Forget the token").click();
    await page.reload();
    await page.getByLabel("API token").waitFor();
  });

  test("a turn is sent, approved, steered and stopped by keyboard, across a reload", async () => {
    const { page, visit, button, sees, puppet } = await openConsole();
    await visit();
    await page.locator("textarea:focus").waitFor();
    await page.keyboard.type("Fix it\n");
    const agent = await puppet.next();
    agent.emit({ type: "reasoning_delta", delta: "Hm" });
    agent.say("First **half");
    await sees("First **half");
    await page.reload();
    agent.say("** and second");
    agent.emit({ type: "plan_update", steps: [{ text: "Run the tests", status: "in_progress" }] });
    agent.emit({ type: "tool_call_start", ...edit });
    const approval = agent.approve(edit);
    await page.getByRole("region", { name: "Approval" }).getByText("+new").waitFor();
    expect(await page.locator(".turn > .markdown").innerText()).toBe("First half and second");
    await sees("Run the tests");
    for (let step = 0; step < 4; step++) await page.keyboard.press("Shift+Tab");
    expect(await page.locator(":focus").innerText()).toBe("Allow once");
    await page.keyboard.press("Enter");
    expect(await approval).toMatchObject({ status: "approved" });

    const steered = nextSteer(agent);
    await page.keyboard.type("/Faster\n");
    expect(await steered).toBe("Faster");
    await page.keyboard.press("Escape");
    await sees("Stopped");
    expect([await page.locator(".said").allInnerTexts(), await button("Stop").count()]).toEqual([
      ["Fix it", "Faster"],
      0,
    ]);
  });

  test("the controls reach the thread: model, effort, mode, plan, commands, goal, compact and fork", async () => {
    const { page, visit, button, sees, send, puppet, drover, thread } = await openConsole();
    await visit();
    const choose = async (menu, item) => {
      await button(menu).click();
      await page.getByRole("menuitem", { name: item }).click();
    };
    await choose("Model: Large", "Small");
    await button("Model: Small").waitFor();
    await choose("Effort: Medium", "High");
    await choose("Mode: Ask first", "Accept edits");
    await button("Mode: Accept edits").waitFor();
    await page.getByLabel("Message").fill("/sta");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").getByText("All is well").waitFor();
    await button("Close").click();

    const agent = await send("/goal Ship it");
    expect(agent).toMatchObject({
      thread: { model: "small", effort: "high", permissionMode: "edits" },
      command: { args: "Ship it" },
    });
    await agent.thread.saveState({ session: "s" });
    agent.emit({ type: "goal_update", goal: { objective: "Ship it", status: "active" } });
    agent.end();
    await button("Clear the goal").click();
    await button("Plan").click();
    await page.getByRole("button", { name: "Plan", pressed: true }).waitFor();
    await choose("Thread actions", "Compact");
    (await puppet.next()).end();
    await sees("Context compacted");
    await button("Fork from here").first().click();
    await page.getByRole("heading", { name: "Fork: /goal" }).waitFor();
    expect((await drover.listThreads()).items[1]).toMatchObject({
      forkedFrom: { threadId: thread.id },
      planMode: true,
    });
    expect(await thread.goal()).toBeUndefined();
  });

  test("the cards of all threads are answered in one place", async () => {
    const { page, visit, button, sees, begin, agent: owner } = await openConsole();
    const [, first] = await begin("One");
    const [, second] = await begin("Two", {}, await owner.createThread());
    const approval = first.approve({ ...exec, input: { command: "ls \u202efdp.sh" } });
    const options = [
      { id: "q1.o1", label: "Red" },
      { id: "q1.o2", label: "Blue" },
    ];
    const questions = [
      { id: "q1", text: "Colours?", kind: "multi_select", options },
      { id: "q2", text: "How many?", kind: "number" },
    ];
    const question = second.ask({ purpose: "question", questions });
    await visit("#/decisions");
    await sees("ls \\u202efdp.sh");
    await page.getByLabel("Why not").fill("Not now");
    await button("Reject").click();
    await page.getByLabel("Blue").check();
    await page.getByLabel("How many?").fill("many");
    await button("Answer").click();
    await page.getByText("q2 takes a number").waitFor();
    await page.getByLabel("How many?").fill("3");
    await button("Answer").click();
    await sees("Nothing is waiting.");
    expect(await approval).toMatchObject({ status: "rejected", reason: expect.stringContaining("Not now") });
    expect(await question).toMatchObject({ answers: [{ optionIds: ["q1.o2"] }, { value: 3 }] });
  });

  test("a new user signs in, makes an agent on a directory, and sees its files, changes and events", async () => {
    const signIn = puppetSignIn();
    const { page, visit, button, sees, send, drover } = await openConsole({
      capabilities: { ...CONTROLS, ...signIn.capabilities },
    });
    const directory = await scratchDir();
    await writeFile(join(directory, "page.html"), "<b>before</b>\n");
    await visit("#/accounts");
    await button("Sign in").click();
    await page.getByLabel("Runtime", { exact: true }).selectOption("puppet");
    await button("Continue").click();
    await sees("ABCD-1234");
    signIn.confirm();
    await sees("user@example.com");
    await sees("42% of the 5-hour allowance used");

    const [credential] = (await drover.listCredentials()).items;
    await button("New agent").click();
    await page.getByLabel("Runtime", { exact: true }).selectOption("puppet");
    await page.getByLabel("Directory").fill(directory);
    await page.getByLabel("Account", { exact: true }).selectOption(credential.id);
    await button("Create").click();
    const agent = await send("Change it");
    await writeFile(join(directory, "page.html"), "<b>after</b>\n");
    agent.end();
    await button("Fork from here").waitFor();
    expect((await drover.listAgents()).items[1].credentialId).toBe(credential.id);

    await button("Changes, files and events").click();
    await sees("+<b>after</b>");
    await page.getByRole("tab", { name: "Files" }).click();
    await button(/page\.html/).click();
    await sees(/^<b>after<\/b>/);
    await page.getByRole("tab", { name: "Events" }).click();
    await button(/agent_start/).click();
    await sees('"prompt": "Change it"');
  });

  test("hostile Markdown runs nothing, loads nothing and fits a phone", async () => {
    const { page, visit, button, sees, begin } = await openConsole({
      context: { viewport: { width: 360, height: 700 } },
    });
    const [, agent] = await begin("x".repeat(300));
    agent.say(
      HOSTILE.replace("The end.", `| ${"wide ".repeat(40).replaceAll(" ", "|")}\n|${"-|".repeat(40)}\n\nThe end.`),
    );
    void agent.approve({ ...exec, input: { command: "y".repeat(300) } });
    await visit();
    await sees("The end.");
    await sees("<script>window.hit = 1</script>");
    const log = page.getByRole("log");
    expect([await page.evaluate("window.hit"), await log.locator("img, script, iframe").count()]).toEqual([
      undefined,
      0,
    ]);
    expect(await log.locator("a").evaluateAll((links) => links.map(({ href }) => href))).toEqual([
      "http://127.0.0.2:9/b.png",
      "https://example.com/",
    ]);
    const overflows = (elements) => elements.map((element) => element.scrollWidth - element.clientWidth);
    expect(await page.locator("html, .scroller, .composer").evaluateAll(overflows)).toEqual([0, 0, 0]);
    await button("Menu").click();
    await page.getByRole("link", { name: "Decisions" }).click();
    await button("Allow once").click();
  });

  test("a thread of 20,000 events opens at its end with little in the page, and follows on", async () => {
    const { page, visit, button, sees, begin, thread, drover } = await openConsole();
    const [turn, agent] = await begin();
    for (let index = 0; index < 5000; index++) {
      const call = { ...exec, toolCallId: `c${index}` };
      agent.say(`Step **${index}**`);
      agent.emit({ type: "tool_call_start", ...call });
      agent.emit({ type: "tool_call_progress", ...call, progress: "ok" });
      agent.emit({ type: "tool_call_end", ...call, status: "completed" });
    }
    for await (const { id } of turn) if (id > 20_000) break;
    expect((await drover.getThread(thread.id)).lastEventId).toBeGreaterThan(20_000);
    await visit();
    await sees("Step 4999");
    agent.say("The last word");
    await sees("The last word");
    await page.waitForFunction(() => document.querySelector(".turn-foot").getBoundingClientRect().bottom < innerHeight);
    expect(await page.locator("*").count()).toBeLessThan(2000);
    await button("Show earlier").click();
    await sees("Step 4890");
  });
});
