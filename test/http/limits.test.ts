import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startPuppetShow, TOKEN } from "../support/puppet.ts";

const MIB = 1024 * 1024;

/** A request whose body the test writes as far as it likes. */
function beginPost(url, headers = {}) {
  const sent = request(`${url}/v1/threads`, {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}`, ...headers },
  });
  sent.on("error", () => {}).flushHeaders();
  onTestFinished(() => void sent.destroy());
  return { sent, problem: new Promise((resolve) => sent.once("response", (response) => resolve(json(response)))) };
}

test("a scoped token that asks too fast is refused, and the operator is not", async () => {
  const { embedded, thread } = await startPuppetShow();
  const { url } = await embedded.listen({ token: TOKEN, requestsPerSecond: 1 });
  const { token } = await embedded.createToken({ threadId: thread.id });
  const burst = (bearer) =>
    Promise.all(
      Array.from({ length: 30 }, () =>
        fetch(`${url}/v1/threads/${thread.id}`, { headers: { authorization: `Bearer ${bearer}` } }),
      ),
    );
  const replies = await burst(token);
  expect(replies.filter(({ ok }) => ok).length).toBeGreaterThanOrEqual(5);
  const refused = replies.find(({ ok }) => !ok);
  expect([refused.headers.get("retry-after"), await refused.json()]).toMatchObject([
    "1",
    { status: 429, code: "limit_reached" },
  ]);
  expect((await burst(TOKEN)).every(({ ok }) => ok)).toBe(true);
});

test("a body past the limit is refused as soon as that is known", async () => {
  const { url } = await startPuppetShow({ transport: "http" });
  expect(await beginPost(url, { "content-length": 65 * MIB }).problem).toMatchObject({
    status: 413,
    code: "too_large",
  });
  const endless = beginPost(url);
  endless.sent.write(Buffer.alloc(65 * MIB));
  expect(await endless.problem).toMatchObject({ code: "too_large" });
});

test("bodies that together pass the limit are refused, and their room is free again afterwards", async () => {
  const { url, agent } = await startPuppetShow({ transport: "http" });
  const body = Buffer.alloc(60 * MIB);
  const posts = Array.from({ length: 5 }, () => beginPost(url));
  for (const { sent } of posts) sent.write(body);
  expect(await Promise.race(posts.map(({ problem }) => problem))).toMatchObject({ code: "limit_reached" });
  await Promise.all(posts.map(({ sent }) => sent.destroyed || once(sent.destroy(), "close").catch(() => {})));
  await expect.poll(() => agent.createThread({ model: "m".repeat(100) })).toMatchObject({ agentId: agent.id });
});

test("one scoped token cannot take all the room for bodies", async () => {
  const { url, embedded, agent } = await startPuppetShow({ transport: "http" });
  const { token } = await embedded.createToken({ agentId: agent.id });
  const posts = [1, 2].map(() => beginPost(url, { authorization: `Bearer ${token}` }));
  for (const { sent } of posts) sent.write(Buffer.alloc(33 * MIB));
  expect(await Promise.race(posts.map(({ problem }) => problem))).toMatchObject({ code: "limit_reached" });
});
