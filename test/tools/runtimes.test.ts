import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { demoScriptings } from "../../src/builtin-drivers.ts";
import { serveTools } from "../../src/index.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { collect, firstEvent, startDrover } from "../support/drover.ts";
import { listen, stuckTool, tool } from "./support.ts";

const whoami = tool(
  "whoami",
  (_input, { identity }) => `${identity.actor} on ${identity.platform} in ${identity.turnId}`,
);
const refund = tool(
  "refund",
  async ({ amount }, { ask }) => {
    const { answers } = await ask({ questions: [{ text: "PIN?", secret: true }] });
    return `Refunded ${amount} with ${answers[0].text}`;
  },
  { permission: "write", input: z.object({ amount: z.number() }) },
);
const isPending = ({ status }) => status === "pending";
const callsIn = (events) =>
  events
    .filter(({ type }) => /^tool_call_(start|end)/.test(type))
    .map(({ toolName, status }) => `${toolName} ${status ?? "started"}`);

describe.each(Object.entries(demoScriptings).filter(([, { calls }]) => calls.hostTool))("%s", (_runtime, scripting) => {
  test("calls local and remote tools through the host", async () => {
    let next = [];
    const model = await startScriptedModel({
      routes: scripting.routes,
      script: (request) =>
        scripting.aside?.(request) ??
        (next.length > 0 ? { toolCalls: [scripting.calls.hostTool("drover", ...next.splice(0))] } : { text: "Done." }),
    });
    onTestFinished(() => model.close());
    const stuck = stuckTool();
    const drover = await startDrover({ tools: [whoami, stuck.tool] });
    const shop = await listen(serveTools([refund], { token: "made-up-token" }));
    const agent = await drover.createAgent({
      ...scripting.agent(model.url),
      apiKey: "made-up-key",
      tools: ["whoami", "stuck"],
      mcpServers: [
        { name: "shop", url: shop.url, headers: { authorization: "Bearer made-up-token" } },
        { name: "locked", url: shop.url },
      ],
    });
    const thread = await agent.createThread();
    const calling = (name, input = {}) => {
      next = [name, input];
      return thread.prompt(`Use ${name}.`, { actor: "ada", platform: "slack" });
    };
    const modelSaw = (text) => model.requests.some((request) => request.text.includes(text));

    const unasked = await calling("whoami");
    expect(await unasked.result()).toMatchObject({
      status: "completed",
      notices: expect.arrayContaining([
        expect.objectContaining({ code: "tools_unavailable", args: { server: "locked" } }),
      ]),
    });
    expect(callsIn(await collect(unasked))).toEqual(["whoami started", "whoami completed"]);
    expect(modelSaw(`ada on slack in ${unasked.id}`)).toBe(true);

    const asked = await calling("shop_refund", { amount: 5 });
    const approval = await firstEvent(asked, "tool_approval_request", isPending);
    expect(approval).toMatchObject({ toolName: "shop.refund", input: { amount: 5 } });
    await drover.decide(approval.decisionId, { approve: true });
    const question = await firstEvent(asked, "user_input_request", isPending);
    await drover.decide(question.decisionId, { answers: [{ questionId: "q1", text: "hunter2" }] });
    const events = await collect(asked);
    expect(callsIn(events)).toEqual(["shop.refund started", "shop.refund completed"]);
    expect(modelSaw("Refunded 5 with hunter2")).toBe(true);
    expect(JSON.stringify(events)).not.toContain("hunter2");

    const interrupted = await calling("stuck");
    await stuck.started;
    expect((await interrupted.interrupt()).status).toBe("interrupted");
    await stuck.stopped;
    expect(callsIn(await collect(interrupted))).toEqual(["stuck started", "stuck cancelled"]);
  });
});
