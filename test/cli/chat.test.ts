import { expect, test } from "vitest";
import { nextSteer } from "../support/controls.ts";
import { CTRL_C, CTRL_D, startService } from "./support.ts";

const edit = { toolCallId: "a", toolName: "edit", input: { path: "/workspace/a.js", oldText: "old", newText: "new" } };

async function startChat(show) {
  const chat = show.cli(["chat", "--thread", show.thread.id], { terminal: true });
  await chat.shows("/help lists more");
  return chat;
}

test("it streams, asks, steers and stops", async () => {
  const show = await startService();
  const { type, shows, ended } = await startChat(show);
  type("\x1b[200~Pasted\r\tlines\x1b[201~\r");
  const agent = await show.puppet.next();
  expect(agent.prompt).toBe("Pasted\n\tlines");
  agent.say("Work\x1b]52;c;eA==\x07ing");
  await shows("ing");

  // What was half typed when the card came is no answer to it, and is there again afterwards.
  type("y");
  await shows("y");
  const approval = agent.approve(edit);
  await shows("+new");
  await shows("Allow?");
  type("Keep it\r");
  expect(await approval).toMatchObject({ status: "rejected", reason: expect.stringContaining("Keep it") });
  const steered = nextSteer(agent);
  type("es, faster\r");
  expect(await steered).toBe("yes, faster");

  const options = [
    { id: "q1.o1", label: "Red" },
    { id: "q1.o2", label: "Blue" },
  ];
  const questions = [
    { id: "q1", text: "Colour?", kind: "single_select", options },
    { id: "q2", text: "Word?", kind: "text", secret: true },
  ];
  const question = agent.ask({ purpose: "question", questions });
  await shows("A number");
  type("2\r");
  await shows("Your answer");
  type("sesame\r");
  expect(await question).toMatchObject({ answers: [{ optionIds: ["q1.o2"] }, { text: "sesame" }] });

  void agent.approve({ ...edit, toolCallId: "b" });
  await shows("Allow?");
  type(CTRL_C);
  await shows("Stopped");
  type(CTRL_D);
  const { code, stdout } = await ended;
  expect(code).toBe(0);
  for (const hidden of ["sesame", "\x1b]", "\x07"]) expect(stdout).not.toContain(hidden);
});

test("it joins a running turn, drops a card that is answered elsewhere, and has the controls", async () => {
  const show = await startService();
  const [turn, running] = await show.begin("Begun elsewhere");
  const approval = running.approve(edit);
  const { type, shows, ended } = await startChat(show);
  await shows("Begun elsewhere");
  await shows("Allow?");
  await show.drover.decide((await turn.read()).waitingOn[0], { approve: true });
  await approval;
  running.end();
  await shows("Done");

  for (const [command, reply] of [
    ["/help", "How things stand"],
    ["/model", "* large"],
    ["/model small", "model is now small"],
    ["/effort high", "effort is now high"],
    ["/mode nonsense", "mode_unavailable"],
    ["/mode edits", "mode is now edits"],
    ["/plan", "Plan mode is on"],
    ["/plan off", "Plan mode is off"],
    ["/status", "All is well"],
    ["/nonsense", "command_unavailable"],
    ["/account", "no credential"],
    ["/diff", "Nothing has changed"],
    ["/fork", "Now in thr_"],
  ]) {
    type(`${command}\r`);
    await shows(reply);
  }
  type("/goal Ship it\r");
  const agent = await show.puppet.next();
  expect(agent).toMatchObject({
    thread: { model: "small", effort: "high", permissionMode: "edits" },
    command: { args: "Ship it" },
  });
  expect(agent.thread.id).not.toBe(show.thread.id);
  await agent.thread.saveState({ session: "s" });
  agent.end();
  await shows("Done");
  type("/compact\r");
  (await show.puppet.next()).end();
  await shows("context is compacted");
  type("/quit\r");
  expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining(`--thread ${agent.thread.id}`) });
});
