// An ACP agent for the parts of the protocol that neither OpenCode nor Gemini CLI uses. Each prompt is the source of
// the function that plays its turn. All that the client sends is kept in the project's wire.ndjson.
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk/unstable";

const offers = JSON.parse(process.env.OFFERS ?? "{}");
const LOGIN = `${process.env.HOME}/login`;
const sessions = new Map();
const stored = (id) => `${process.env.HOME}/${id}.session`;
const select = (id, category, currentValue, values) => {
  const options = values.map((value) => ({ value, name: value }));
  return { id, name: id, category, type: "select", currentValue, options };
};

function setupOf({ model, effort, mode }) {
  const efforts = model === "large" ? [select("effort", "thought_level", effort, ["low", "high"])] : [];
  return {
    configOptions: [select("model", "model", model, ["small", "large"]), ...efforts],
    modes: { currentModeId: mode, availableModes: ["ask", "code", "plan"].map((id) => ({ id, name: id })) },
  };
}

function open(sessionId, params, client) {
  const session = { model: "small", effort: "low", mode: "ask", systemPrompt: params.systemPrompt };
  sessions.set(sessionId, session);
  writeFileSync(stored(sessionId), "");
  const availableCommands = ["review", "compact"].map((name) => ({ name, description: name }));
  void updater(client, sessionId)("available_commands_update", { availableCommands });
  return { sessionId, ...setupOf(session) };
}

function restore({ params, client }) {
  if (!existsSync(stored(params.sessionId))) throw RequestError.resourceNotFound(params.sessionId);
  return open(params.sessionId, params, client);
}

function updater(client, ownId) {
  return (sessionUpdate, fields, sessionId = ownId) =>
    client.notify("session/update", { sessionId, update: { sessionUpdate, ...fields } });
}

async function prompt({ params: { sessionId, prompt: blocks }, client }) {
  const session = sessions.get(sessionId);
  const update = updater(client, sessionId);
  const say = (text, id) => update("agent_message_chunk", { content: { type: "text", text } }, id);
  const texts = blocks.flatMap(({ text }) => text ?? []);
  const source = texts.find((text) => text.startsWith("async "));
  const play = source ? new Function(`return ${source}`)() : () => say(texts.join(""));
  const reply = await play({
    update,
    say,
    tell: (value) => say(JSON.stringify(value)),
    request: (method, params, options) => client.request(method, { sessionId, ...params }, options),
    cancelled: new Promise((resolve) => Object.assign(session, { cancel: resolve })),
    fail: (code, message) => Promise.reject(new RequestError(code, message)),
    sessionId,
    session,
    texts,
  });
  return { stopReason: "end_turn", ...reply };
}

/** By `link` it signs in at once. By `print` it waits for ever, as for a person who never comes. */
async function signIn({ params, client }) {
  const url = "https://vendor.example/device";
  if (params.methodId === "print") await new Promise(() => console.error(`Open ${url} and enter WXYZ-1234`));
  const card = { mode: "url", url, elicitationId: "login", message: "Enter ABCD-5678", requestId: 1 };
  await client.request("elicitation/create", card);
  writeFileSync(LOGIN, "made-up-token");
}

let authenticated = !process.env.NEEDS_AUTH || existsSync(LOGIN);
process.stdin.on("data", (bytes) => appendFileSync("wire.ndjson", bytes));
agent({ name: "stand-in" })
  .onRequest("initialize", () => ({
    protocolVersion: 1,
    agentCapabilities: offers,
    authMethods: ["key", "link", "print"].map((id) => ({ id, name: id })),
  }))
  .onRequest("authenticate", async (call) => {
    if (call.params.methodId !== "key") await signIn(call);
    authenticated = true;
    return {};
  })
  .onRequest("auth/status", () =>
    existsSync(LOGIN)
      ? { state: "authenticated", accounts: [{ label: "user", email: "user@example.com", active: true }] }
      : { state: "unauthenticated" },
  )
  .onRequest("logout", () => {
    rmSync(LOGIN);
    return {};
  })
  .onRequest("session/new", ({ params, client }) => {
    if (!authenticated) throw RequestError.authRequired();
    return open(randomUUID(), params, client);
  })
  .onRequest("session/fork", ({ params, client }) => open(randomUUID(), params, client))
  .onRequest("session/resume", (call) => {
    if (process.env.RESUME_ERROR) throw new RequestError(Number(process.env.RESUME_ERROR), "No");
    return restore(call);
  })
  .onRequest("session/load", async (call) => {
    const setup = restore(call);
    const update = updater(call.client, call.params.sessionId);
    await update("agent_message_chunk", { content: { type: "text", text: "replayed" } });
    await update("tool_call", { toolCallId: "old", title: "replayed", status: "completed" });
    return setup;
  })
  .onRequest("session/close", ({ params }) => {
    sessions.delete(params.sessionId);
    return {};
  })
  .onRequest("session/set_mode", async ({ params }) => {
    sessions.get(params.sessionId).mode = params.modeId;
    if (params.modeId === process.env.STALLS_ON) await new Promise(() => {});
    return {};
  })
  .onRequest("session/set_config_option", ({ params: { sessionId, configId, value } }) => {
    if (value === "unknown") throw RequestError.invalidParams();
    return setupOf(Object.assign(sessions.get(sessionId), { [configId]: value }));
  })
  .onRequest("session/prompt", prompt)
  .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId).cancel?.())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
