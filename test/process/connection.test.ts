import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { silentLogger } from "../../src/port/log.ts";
import { connectLines, connectRpc, RpcError } from "../../src/process/index.ts";
import { useSupervisors } from "./support.ts";

const { supervise } = useSupervisors();

/** Runs `program` and connects to it. In it, `say` writes a message and `onMessage` reads them. */
async function connect(how, program, options = {}) {
  const log = { ...silentLogger, debug: vi.fn(), error: vi.fn() };
  const seen = [];
  const handlers = {
    onMessage: (message) => seen.push(message),
    onNotification: (method) => seen.push(method),
    onRequest: () => undefined,
  };
  const { client, scope } = await supervise().lease(program, {
    connect: (process, scope) => how(process, { scope, log, ...handlers, ...options }),
  });
  return { ...client, scope, seen, log };
}

describe("framing", () => {
  test("a character split between reads survives, on stdout and on stderr", async () => {
    const { seen, closed } = await connect(
      connectLines,
      `for (const byte of Buffer.from('{"text":"é雪🚀"}\\n')) {
        for (const stream of [process.stdout, process.stderr]) stream.write(Buffer.of(byte));
        await new Promise((resolve) => setTimeout(resolve, 2));
      }`,
    );
    expect((await closed).message).toContain('{"text":"é雪🚀"}');
    expect(seen).toEqual([{ text: "é雪🚀" }]);
  });

  test("a 5 MiB line arrives, and so does an unterminated last one, before the exit is reported", async () => {
    const { seen, closed } = await connect(
      connectLines,
      `process.stdout.write('{"big":"');
      for (let piece = 0; piece < 320; piece++) process.stdout.write("x".repeat(16384));
      process.stdout.write('"}\\r\\n{"last":true}');
      process.exitCode = 3;`,
    );
    expect(await closed).toMatchObject({ code: "process_exited", details: { exitCode: 3 } });
    expect([seen[0].big.length, seen[1]]).toEqual([5 * 1024 * 1024, { last: true }]);
  });

  test("a line without end fails that process's calls and ends it, and no other", async () => {
    const neighbour = await connect(connectRpc, `onMessage(({ id }) => say({ id, result: "fine" }));`);
    const flooder = await connect(
      connectRpc,
      `const flood = () => process.stdout.write(Buffer.alloc(2 ** 20, "x"), flood); onMessage(flood);`,
    );
    await expect(flooder.request("go", {})).rejects.toMatchObject({ code: "frame_too_large" });
    await flooder.scope.gone;
    expect(await neighbour.request("ping", {})).toBe("fine");
  });

  test("an agent that stops reading its input is ended", async () => {
    const { send, closed, scope } = await connect(connectLines, "stay();", { stallMs: 50 });
    send({ text: "x".repeat(32 * 1024 * 1024) });
    expect(await closed).toMatchObject({ code: "runtime_stalled" });
    await scope.gone;
  });

  test("a handler that throws costs one message", async () => {
    const onMessage = vi.fn().mockImplementationOnce(() => JSON.parse(""));
    const { closed, log } = await connect(connectLines, "say({ n: 1 }); say({ n: 2 });", { onMessage });
    await closed;
    expect(onMessage).toHaveBeenLastCalledWith({ n: 2 });
    expect(log.error).toHaveBeenCalledOnce();
  });
});

describe("JSON-RPC", () => {
  test("noise becomes diagnostics and settles no request", async () => {
    const { request, log } = await connect(
      connectRpc,
      `onMessage(({ id }) => {
        console.log("Welcome!\\n\\u001b[32mready\\u001b[0m\\nnull\\n7\\n");
        say({ id, level: "info" });
        say({ id, level: "warn", error: "disk is slow" });
        say({ id, result: "hello" });
      });`,
    );
    expect(await request("initialize", {})).toBe("hello");
    expect(log.debug.mock.calls.map(([{ line }]) => line)).toEqual([
      "Welcome!",
      "ready",
      "null",
      "7",
      '{"id":0,"level":"info"}',
      '{"id":0,"level":"warn","error":"disk is slow"}',
    ]);
  });

  test("the agent's requests are answered under their own ids, and settle no call of ours", async () => {
    const { request } = await connect(
      connectRpc,
      `const replies = [];
      onMessage((message) => {
        if (message.method) for (const id of [0, 1, "1"]) say({ id, method: "approve" });
        else if (replies.push([message.id, message.result]) === 3) say({ id: 0, result: replies });
      });`,
      { onRequest: async (_method, _params, id) => typeof id },
    );
    expect(await request("run", {})).toEqual([
      [0, "number"],
      [1, "number"],
      ["1", "string"],
    ]);
  });

  test.each([
    ["an unknown method", () => undefined, { code: -32601 }],
    ["an RpcError", () => Promise.reject(new RpcError(-32002, "no file", 1)), { code: -32002, data: 1 }],
    ["a handler's fault", () => JSON.parse(""), { code: -32603 }],
  ])("every request gets a reply: %s", async (_, onRequest, error) => {
    const program = `onMessage((message) => say(message.method ? { id: "x", method: "ask" } : { id: 0, result: message.error }));`;
    const { request } = await connect(connectRpc, program, { onRequest });
    expect(await request("run", {})).toMatchObject(error);
  });

  test("notifications, requests and replies keep their order, up to the exit", async () => {
    const order = [];
    const { request, scope } = await connect(
      connectRpc,
      `onMessage(({ id }) => {
        const deltas = Array.from({ length: 5000 }, () => ({ method: "delta" }));
        const burst = [...deltas, { id: 7, method: "ask" }, { method: "before" }, { id, result: null }, { method: "after" }];
        process.stdout.write(burst.map((message) => JSON.stringify(message)).join("\\n"), () => process.exit());
      });`,
      { onNotification: (method) => order.push(method), onRequest: async (method) => order.push(method) },
    );
    scope.signal.addEventListener("abort", () => order.push("exit"));
    await request("run", {}, { result: z.null(), timeoutMs: 30_000 });
    order.push("reply");
    await scope.gone;
    expect(order).toEqual([...Array(5000).fill("delta"), "ask", "before", "reply", "after", "exit"]);
  });

  test("a call fails with the agent's error, a malformed reply, a time-out, an abort or the exit", async () => {
    const { request } = await connect(
      connectRpc,
      `onMessage(({ id, method }) => {
        if (method === "error") say({ id, error: { code: 401, message: "who?", data: { more: 1 } } });
        if (method === "odd") say({ id, result: 5 });
        if (method === "crash") process.stderr.write("out of cheese", () => process.exit(9));
      });`,
    );
    await expect(request("error", {})).rejects.toEqual(new RpcError(401, "who?", { more: 1 }));
    await expect(request("odd", {}, { result: z.string() })).rejects.toMatchObject({ code: "protocol_error" });
    await expect(request("slow", {}, { timeoutMs: 1 })).rejects.toMatchObject({ code: "runtime_stalled" });
    await expect(request("slow", {}, { signal: AbortSignal.timeout(1) })).rejects.toMatchObject({
      name: "TimeoutError",
    });
    const exit = { code: "process_exited", message: expect.stringMatching(/code 9.*out of cheese/) };
    await expect(Promise.all([request("slow", {}), request("crash", {})])).rejects.toMatchObject(exit);
    await expect(request("late", {})).rejects.toMatchObject(exit);
  });
});
