import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { expect, test, vi } from "vitest";
import { connect, DroverError, Failure } from "../../src/client/index.ts";
import { collect } from "../support/drover.ts";
import { startPuppetShow, TOKEN } from "../support/puppet.ts";

test("a request whose reply is lost is sent again, and done once", async () => {
  const { url, agent, drover: direct } = await startPuppetShow({ transport: "http" });
  const keys = [];
  const lossy = async (address, init) => {
    const response = await fetch(address, init);
    if (init.method !== "POST") return response;
    keys.push(init.headers["idempotency-key"]);
    if (keys.length === 1) throw new TypeError("fetch failed");
    return keys.length === 2 ? new Response("Bad gateway", { status: 502 }) : response;
  };
  const remote = await connect({ url, token: TOKEN, fetch: lossy }).getAgent(agent.id);
  const thread = await remote.createThread();
  expect([keys.length, new Set(keys).size]).toEqual([3, 1]);
  expect((await direct.listThreads()).items.slice(1)).toMatchObject([{ id: thread.id }]);
});

test("errors are the same in class, code, message and details as embedded", async () => {
  const { embedded, drover, thread, begin } = await startPuppetShow({ transport: "http" });
  await begin();
  for (const [kind, attempt] of [
    [DroverError, (each) => each.getThread("missing")],
    [DroverError, (each) => each.createAgent({ runtime: 1 })],
    [Failure, (each) => each.call("startTurn", { id: thread.id, prompt: "busy" })],
    [DroverError, (each) => each.feed("followThread", { id: thread.id, after: 99 }).next()],
  ]) {
    const [local, remote] = await Promise.all([embedded, drover].map((each) => attempt(each).catch((error) => error)));
    expect([remote.constructor, remote.toJSON()]).toEqual([kind, local.toJSON()]);
  }
});

test("it bundles for a browser, and runs on web APIs alone, without Symbol.dispose", async () => {
  const { url, exchange } = await startPuppetShow({ transport: "http" });
  const [turn] = await exchange("hi", "hello");
  const { outputFiles } = await build({
    entryPoints: ["src/client/index.ts"],
    bundle: true,
    platform: "browser",
    target: "es2022",
    globalName: "client",
    write: false,
  });
  const web = {
    fetch,
    crypto,
    setTimeout,
    clearTimeout,
    AbortController,
    TextDecoderStream,
    TextEncoder,
    TextDecoder,
    URL,
    URLSearchParams,
  };
  const client = runInNewContext(`${outputFiles[0].text}; client`, web);
  const events = [];
  for await (const event of await client.connect({ url, token: TOKEN }).getTurn(turn.id)) events.push(event);
  expect(client.foldChat(events)).toMatchObject([{ prompt: "hi", parts: [{ text: "hello" }] }]);
});

test("a page that answers in the service's place is named at once", async () => {
  const page = vi.fn(async () => new Response("<p>Sign in</p>", { headers: { "content-type": "text/html" } }));
  const drover = connect({ url: "http://drover.invalid", token: TOKEN, fetch: page });
  const refusal = { code: "service_unreachable", message: expect.stringContaining("the reply was text/html") };
  await expect(drover.listThreads()).rejects.toMatchObject(refusal);
  await expect(collect(drover.feed("followThread", { id: "thr" }))).rejects.toMatchObject(refusal);
  expect(page).toHaveBeenCalledTimes(2);
});
