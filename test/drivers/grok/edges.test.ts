import { expect, onTestFinished, test, vi } from "vitest";
import { AcpSession } from "../../../drivers/acp/session.ts";
import { core } from "../../../drivers/grok/extension.ts";
import { scripting } from "../../../drivers/grok/scripting.ts";
import { gate } from "../../../src/testing/conformance/play.ts";
import { wiretap } from "../../support/wiretap.ts";
import { useRealCli } from "../acp/real-cli.ts";

const { exec, subagent } = scripting.calls;
const rig = useRealCli(scripting);

test("a steer that misses its turn is heard once, and runs no command", async () => {
  const taps = wiretap();
  const held = gate();
  const { request } = AcpSession.prototype;
  const spy = vi.spyOn(AcpSession.prototype, "request").mockImplementation(async function (method, ...rest) {
    if (method === "_x.ai/interject") {
      held.open();
      await vi.waitUntil(() => taps[0].received.some(({ result }) => result?.stopReason), 30_000);
    }
    return request.call(this, method, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  const run = await rig.start((await rig.open()).thread, rig.play(held.step));
  await held.reached;
  await run.turn.steer("/always-approve on");
  await run.ends("completed");
  expect(run.all("steer_accepted")).toHaveLength(1);
  expect(rig.model.requests.at(-1).text.match(/\/always-approve on/g)).toHaveLength(1);
});

test("a steer during a sub-agent's work goes to the parent, whose turn outlasts the child's", async () => {
  const taps = wiretap();
  const held = gate("Child at work. ");
  const child = rig.play(held.step);
  const parent = rig.play(subagent(child.prompt), "Parent is done.");
  const run = await rig.start((await rig.open()).thread, parent);
  await held.reached;
  await run.turn.steer("Mind the plums.");
  await vi.waitUntil(() => taps[0].received.some(({ method }) => method === "_x.ai/session/interjection"), 30_000);
  held.open();
  expect((await run.ends("completed")).text).toBe("Parent is done.");
  expect([parent, child].map(({ last }) => last.text.includes("plums"))).toEqual([true, false]);
});

test("a goal is read with no process, a stale login goes, and a lost session has no status", async () => {
  const taps = wiretap();
  const { thread, agent } = await rig.open();
  await rig.complete(thread, rig.play(exec('echo {} > "$HOME/.grok/auth.json"')));
  await taps[0].scope.close();
  expect([await thread.goal(), taps.length]).toEqual([undefined, 1]);

  const forget = exec(`ls "$HOME/.grok"; ${scripting.forgetCommand}`);
  const run = await rig.start(await agent.createThread(), rig.play(forget));
  const { stdout } = (await run.first("tool_call_end")).result;
  expect([stdout.includes("config.toml"), stdout.includes("auth.json")]).toEqual([true, false]);
  await run.record;
  expect((await thread.controls()).commands).toContainEqual(expect.objectContaining({ name: "status" }));
  await expect(thread.command("status")).rejects.toMatchObject({ code: "history_lost" });
});

test("a request of an unknown kind is refused, also while output waits for a steer's place", async () => {
  const connection = { extension: core.extension };
  const session = new AcpSession({ id: "own", connection, thread: { state: {} }, setup: "", tools: { root: "/" } });
  vi.spyOn(session.hooks.steerer, "placeSteer").mockResolvedValueOnce(undefined);
  session.onNotification("session/update", { sessionId: "own" });
  await expect(session.onRequest("no/such/method", { sessionId: "own" }, 1)).rejects.toMatchObject({ code: -32601 });
});
