import { expect, onTestFinished, test, vi } from "vitest";
import { httpTransport } from "../../src/client/transport.ts";

/** Follows a thread whose streams are silent, and each cut after `lastingMs`. The fourth brings an event. */
function followThroughCuts(lastingMs) {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  let streams = 0;
  const pull = (stream) => {
    vi.setSystemTime(Date.now() + lastingMs);
    if (streams === 4) stream.enqueue(new TextEncoder().encode('id: 1\ndata: {"id":1}\n\n'));
    stream.close();
  };
  const fetch = async () => {
    streams += 1;
    const body = new ReadableStream({ pull }, { highWaterMark: 0 });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  };
  const transport = httpTransport({ url: "http://drover.invalid", token: "t", retryMs: 1000, fetch });
  onTestFinished(() => transport.close());
  return transport.feed("followThread", { id: "thr_1" })[Symbol.asyncIterator]().next();
}

test("restarts that a quiet stream has outlived do not add up to one long outage", async () => {
  expect((await followThroughCuts(5000)).value).toEqual({ id: 1 });
});

test("streams that are all cut at once are one outage", async () => {
  await expect(followThroughCuts(600)).rejects.toMatchObject({ code: "service_unreachable" });
});
