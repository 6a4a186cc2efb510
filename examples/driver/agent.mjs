// A toy coding agent, standing in for the CLI that you want to drive. It speaks newline-delimited JSON:
//   in:  {type: "prompt", session, isNew, text, model, instructions}, {type: "verdict", allow, reason}
//   out: {type: "stored" | "text" | "usage" | "run" | "ran" | "done" | "error", ...}
import { exec } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

const parameters = { type: "object", properties: { command: { type: "string" } }, required: ["command"] };
const tools = [{ type: "function", function: { name: "shell", description: "Runs a shell command.", parameters } }];
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const receive = async () => JSON.parse((await input.next()).value ?? process.exit());
const send = (message) => console.log(JSON.stringify(message));

for (;;)
  await answer(await receive()).catch(({ message, code, status }) => send({ type: "error", message, code, status }));

async function answer({ session, isNew, text, model, instructions = "" }) {
  const file = `${process.env.HOME}/${session}.session`;
  if (!isNew && !existsSync(file)) throw Object.assign(new Error("There is no such session."), { code: "no_session" });
  const remember = (...messages) =>
    appendFileSync(file, messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
  remember({ role: "user", content: text });
  send({ type: "stored" });
  for (;;) {
    const history = readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const reply = await complete(model, [{ role: "system", content: instructions }, ...history]);
    const results = [];
    for (const call of reply.tool_calls ?? [])
      results.push({ role: "tool", tool_call_id: call.id, content: await run(call) });
    remember(reply, ...results);
    if (results.length === 0) return send({ type: "done" });
  }
}

async function complete(model, messages) {
  const response = await fetch(`${process.env.BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.API_KEY}`, "content-type": "application/json" },
    body: JSON.stringify({ model, messages, tools, stream: true, stream_options: { include_usage: true } }),
  });
  if (!response.ok) throw Object.assign(new Error(), (await response.json()).error, { status: response.status });
  const reply = { role: "assistant", content: "" };
  for await (const line of createInterface({ input: Readable.fromWeb(response.body) })) {
    if (!line.startsWith("data: {")) continue;
    const { choices, usage } = JSON.parse(line.slice("data: ".length));
    const { content, tool_calls } = choices[0]?.delta ?? {};
    if (usage) send({ type: "usage", input: usage.prompt_tokens, output: usage.completion_tokens });
    if (content) send({ type: "text", text: content });
    reply.content += content ?? "";
    for (const { index, id, function: part } of tool_calls ?? []) {
      reply.tool_calls ??= [];
      reply.tool_calls[index] ??= { id, type: "function", function: { name: part.name, arguments: "" } };
      reply.tool_calls[index].function.arguments += part.arguments ?? "";
    }
  }
  return reply;
}

async function run({ id, function: call }) {
  const { command } = JSON.parse(call.arguments);
  send({ type: "run", id, command });
  const { allow, reason } = await receive();
  if (!allow) return `The command was not allowed. ${reason ?? ""}`;
  return new Promise((resolve) => {
    const child = exec(command, { maxBuffer: 2 ** 24 }, (_, stdout, stderr) => {
      send({ type: "ran", id, output: stdout + stderr, exitCode: child.exitCode });
      resolve((stdout + stderr).slice(-10_000));
    });
  });
}
