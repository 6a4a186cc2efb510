import { on, once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { startPuppetShow } from "../support/puppet.ts";

const SOON = { timeout: 20_000, interval: 20 };

/** Each request waits until the test answers it. */
async function startReceiver() {
  const server = createServer().listen(0, "127.0.0.1");
  const requests = on(server, "request");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  async function answer(status, { secret }) {
    const [request, response] = (await requests.next()).value;
    const payload = new Webhook(secret).verify(await text(request), request.headers);
    response.writeHead(status).end();
    return { id: request.headers["webhook-id"], ...payload };
  }
  return { url: `http://127.0.0.1:${server.address().port}/hook`, answer };
}

test("events come signed and in order, without deltas or those from before", async () => {
  const { drover, exchange } = await startPuppetShow({ agent: { owner: "ann" } });
  const { url, answer } = await startReceiver();
  await exchange("before", "x");
  const webhook = await drover.createWebhook({ url, types: ["agent_start", "agent_end"] });
  const [turn] = await exchange("héllo", "there");
  expect([await answer(200, webhook), await answer(204, webhook)]).toMatchObject([
    { type: "agent_start", data: { owner: "ann", event: { turnId: turn.id, prompt: "héllo" } } },
    { type: "agent_end", data: { event: { status: "completed" } } },
  ]);
  expect(JSON.stringify(await drover.call("listWebhooks", {}))).not.toContain(webhook.secret);
  await expect(drover.createWebhook({ url, types: ["text_delta"] })).rejects.toMatchObject({ code: "invalid_request" });
});

test("a refused event holds up no other, and is sent again under its id, also after a restart", async () => {
  const { drover, embedded, exchange } = await startPuppetShow();
  const { url, answer } = await startReceiver();
  const webhook = await drover.createWebhook({ url, types: ["agent_end"] });
  const resends = async (from) => (await from.call("listResends", { id: webhook.id })).items;
  await exchange("one", "1");
  const refused = await answer(302, webhook);
  const [second] = await exchange("two", "2");
  expect(await answer(200, webhook)).toMatchObject({ data: { event: { turnId: second.id } } });
  expect(await resends(drover)).toMatchObject([{ attempts: 1, error: "HTTP 302" }]);

  await drover.close();
  const restarted = await startPuppetShow({ dataDir: embedded.dataDir });
  // The second may come again too, if the restart fell before its reply was noted.
  for (let id = ""; id !== refused.id; ) ({ id } = await answer(200, webhook));
  await expect.poll(() => resends(restarted.drover), SOON).toEqual([]);
});

test("a 410 disables a webhook, and one that is made active again gets what it missed", async () => {
  const { drover, exchange } = await startPuppetShow();
  const { url, answer } = await startReceiver();
  const { id, ...webhook } = await drover.createWebhook({ url, types: ["agent_start"] });
  await exchange("one", "1");
  await answer(410, webhook);
  await expect.poll(() => drover.call("getWebhook", { id }), SOON).toMatchObject({ status: "disabled" });
  await exchange("missed", "2");
  await drover.call("updateWebhook", { id, status: "active" });
  const prompts = [];
  while (!prompts.includes("missed")) prompts.push((await answer(200, webhook)).data.event.prompt);
  expect(new Set(["one", ...prompts])).toEqual(new Set(["one", "missed"]));
});

// A replica that drains leaves them to the others.
test.skipIf(process.env.TEST_STORE)("events are still sent while the service drains", async () => {
  const { embedded, begin } = await startPuppetShow();
  const { url, answer } = await startReceiver();
  const webhook = await embedded.createWebhook({ url, types: ["tool_approval_request"] });
  const [, input] = await begin();
  await embedded.drain({ timeoutMs: 0 });
  void input.approve({ toolCallId: "c", toolName: "exec", input: { command: "x" } });
  expect(await answer(200, webhook)).toMatchObject({ data: { event: { status: "pending" } } });
});
