// An ACP agent that misbehaves in the way that its prompt names.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";

const MIB = 2 ** 20;
const large = "x".repeat(MIB / 2);
const input = createInterface({ input: process.stdin });
const write = (bytes, to = process.stdout) => to.write(bytes) || once(to, "drain");
const send = (message) => write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (fields) => send({ method: "session/update", params: { sessionId: "s", update: fields } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const ask = (id, title) => {
  const options = [{ optionId: "yes", name: "Yes", kind: "allow_once" }];
  const toolCall = { toolCallId: `call-${id}`, title, kind: "execute", rawInput: { command: title } };
  return send({ id, method: "session/request_permission", params: { sessionId: "s", toolCall, options } });
};

/** Exits once it is told to stop, so that a test need not wait for the grace that an interrupt gives. */
async function flood(step) {
  input.on("line", (line) => line.includes("session/cancel") && process.exit(1));
  for (let count = 0; ; count += 1) {
    await step(count);
    if (count % 16 === 0) await new Promise(setImmediate);
  }
}

const call = (count) =>
  update({
    sessionUpdate: "tool_call",
    toolCallId: `call-${count}`,
    title: "t",
    status: "in_progress",
    rawInput: { large },
  });

const TRICKS = {
  text: () => flood(() => say(large)),
  calls: () => flood(call),
  cards: () => flood((count) => ask(count, large)),
  "small cards": async () => {
    const refused = once(input, "line");
    for (let count = 0; count < 1000; count += 1) await ask(count, "rm file");
    await refused;
  },
  line: () => flood(() => write(large)),
  values: () => write(`{"method":"session/update","params":[${"{},".repeat(20 * MIB)}{}]}\n`),
  unread() {
    process.stdin.pause();
    return flood((id) => send({ id, method: large }));
  },
  async garbage() {
    await write(Buffer.concat([randomBytes(MIB), Buffer.from("\n")]));
    await write(randomBytes(16 * MIB), process.stderr);
    await write(`{"id":${"[".repeat(100_000)}${"]".repeat(100_000)}}\n`);
    await write(`{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"tool_call",`);
    await write(`"toolCallId":"deep","title":"t","rawInput":${"[".repeat(100_000)}${"]".repeat(100_000)}}}}\n`);
    for (const params of [null, 7, { sessionId: "other" }, { sessionId: "s", update: { sessionUpdate: "plan" } }])
      await send({ method: "session/update", params });
    await send({ id: 99_999, result: { stopReason: "end_turn" } });
  },
  /** Six model requests of 60 MiB that never end. It reports how they were answered. */
  async uploads() {
    const body = Buffer.alloc(60 * MIB);
    const upload = () =>
      new Promise((resolve) => {
        const headers = { authorization: `Bearer ${process.env.KEY}` };
        request(`${process.env.URL}/chat/completions`, { method: "POST", headers })
          .on("response", ({ statusCode }) => resolve(statusCode))
          .on("error", () => resolve("cut"))
          .write(body, () => resolve("held"));
      });
    await say([...new Set(await Promise.all(Array.from({ length: 6 }, upload)))].sort().join());
  },
  hang: () => new Promise(() => say("Begun.")),
  nothing() {},
};

input.on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: 1, agentCapabilities: {} } });
  if (method === "session/new") send({ id, result: { sessionId: "s" } });
  if (method !== "session/prompt") return;
  await TRICKS[params.prompt.at(-1).text]();
  send({ id, result: { stopReason: "end_turn" } });
});
