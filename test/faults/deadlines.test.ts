import { once } from "node:events";
import { createServer as createBridge } from "node:http2";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { deferred, Failure } from "../../src/driver.ts";
import { Link } from "../../src/workspace/link/link.ts";

/** A link, on a false clock, to a bridge that answers only `stayFor` and pings, or if it is frozen, nothing. */
async function linkTo({ isFrozen }) {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const bridge = createBridge().on("stream", (stream, headers) => {
    stream.on("error", () => {}).resume();
    if (headers[":path"] === "/call/stayFor") stream.end('{"result":null}');
  });
  const server = createServer((socket) => (isFrozen ? socket.resume() : bridge.emit("connection", socket)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const pipe = connect({ port: server.address().port, host: "127.0.0.1", noDelay: true });
  await once(pipe, "connect");
  const ended = deferred<Failure>();
  const link = new Link(pipe, ended.promise);
  void link.closed.then(() => ended.resolve(new Failure("workspace_unavailable", "It was stopped.")));
  onTestFinished(() => {
    vi.useRealTimers();
    pipe.destroy();
    server.close();
  });

  /** Lets time pass until the link closes, and returns how many seconds that took. */
  async function secondsOpen(most: number) {
    let seconds = 0;
    for (; link.open && seconds < most; seconds += 5) {
      vi.advanceTimersByTime(5000);
      // The answer to a ping comes before this one.
      if (!isFrozen) await link.call("stayFor", { ms: 1 }).catch(() => {});
    }
    return seconds;
  }
  return { link, secondsOpen };
}

test.each([
  ["kill", false, 65],
  ["snapshot", false, 905],
  ["wait", true, 70],
])("a bridge that leaves %s unanswered is ended (frozen: %s)", async (name, isFrozen, seconds) => {
  const { link, secondsOpen } = await linkTo({ isFrozen });
  const reply = link.call(name, {}).catch((error) => error);
  expect(await secondsOpen(1000)).toBe(seconds);
  expect(await reply).toMatchObject({ code: "workspace_unavailable", message: expect.stringContaining("not answer") });
});

test("a process may run for as long as its bridge answers pings", async () => {
  const { link, secondsOpen } = await linkTo({ isFrozen: false });
  link.call("wait", { tag: "long" }).catch(() => {});
  expect(await secondsOpen(1000)).toBe(1000);
});
