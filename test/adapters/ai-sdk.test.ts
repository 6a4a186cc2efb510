import { Chat } from "@ai-sdk/react";
import {
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
  validateUIMessages,
} from "ai";
import { expect, test, vi } from "vitest";
import { uiMessageResponse } from "../../src/adapters/index.ts";
import { Failure } from "../../src/index.ts";
import { startPuppetShow, TOKEN } from "../support/puppet.ts";

const exec = (toolCallId) => ({ toolCallId, toolName: "exec", input: { command: `rm ${toolCallId}` } });

/** `Chat` is all of `useChat` but the re-rendering. */
function chatOn({ url, thread }, token = TOKEN, transport = {}) {
  return new Chat({
    transport: new DefaultChatTransport({
      api: `${url}/v1/threads/${thread.id}/ai-sdk`,
      headers: { authorization: `Bearer ${token}` },
      ...transport,
    }),
    sendAutomaticallyWhen: (state) =>
      lastAssistantMessageIsCompleteWithApprovalResponses(state) || lastAssistantMessageIsCompleteWithToolCalls(state),
  });
}

async function startChat() {
  const show = await startPuppetShow({ transport: "http", capabilities: { caps: { images: true } } });
  const { token } = await show.drover.createToken({ threadId: show.thread.id, actor: "page" });
  const chat = chatOn(show, token);
  const sent = chat.sendMessage({ text: "go" });
  return { ...show, chat, sent, agent: await show.puppet.next() };
}

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });
const ended = (chat) =>
  until(() => expect([chat.status, chat.lastMessage.metadata?.status]).toEqual(["ready", "completed"]));
const asked = (chat) =>
  until(() => {
    expect(chat.status).toBe("ready");
    return chat.lastMessage.parts.find(({ state }) => state === "approval-requested").approval.id;
  });

test("a turn is one message, with its reasoning, text, calls, plan and usage", async () => {
  const { chat, sent, agent } = await startChat();
  agent.emit({ type: "reasoning_delta", delta: "Hm" });
  agent.say("Look");
  agent.say("ing");
  agent.emit({ type: "tool_call_start", ...exec("a") });
  agent.emit({ type: "tool_call_end", ...exec("a"), status: "completed", result: { stdout: "ok" } });
  agent.emit({ type: "tool_call_start", ...exec("b") });
  agent.emit({ type: "tool_call_end", ...exec("b"), status: "failed", error: "No such file" });
  for (const status of ["pending", "completed"]) agent.emit({ type: "plan_update", steps: [{ text: "Look", status }] });
  agent.emit({ type: "usage_update", usage: { inputTokens: 3, outputTokens: 4 } });
  agent.say("Done");
  agent.end();
  await sent;
  expect(await validateUIMessages({ messages: chat.messages })).toMatchObject([
    { role: "user" },
    {
      metadata: { status: "completed", usage: { outputTokens: 4 } },
      parts: [
        { type: "reasoning", text: "Hm", state: "done" },
        { type: "text", text: "Looking", state: "done" },
        { type: "dynamic-tool", toolName: "exec", state: "output-available", output: { stdout: "ok" } },
        { state: "output-error", errorText: "No such file" },
        { type: "data-plan", data: { steps: [{ status: "completed" }] } },
        { type: "text", text: "Done" },
      ],
    },
  ]);
});

test("approvals of parallel calls are asked one by one, and the same message goes on", async () => {
  const { chat, agent, drover } = await startChat();
  agent.say("Before");
  for (const id of ["a", "b"]) agent.emit({ type: "tool_call_start", ...exec(id) });
  const first = agent.approve(exec("a"));
  const id = await asked(chat);
  const second = agent.approve(exec("b"));
  await chat.addToolApprovalResponse({ id, approved: true });
  expect(await first).toMatchObject({ status: "approved" });
  await chat.addToolApprovalResponse({ id: await asked(chat), approved: false, reason: "Keep it" });
  expect(await second).toMatchObject({ status: "rejected", reason: expect.stringContaining("Keep it") });
  agent.emit({ type: "tool_call_end", ...exec("a"), status: "completed", result: "gone" });
  agent.emit({ type: "tool_call_end", ...exec("b"), status: "rejected" });
  agent.say("After");
  agent.end();
  await ended(chat);
  expect(await validateUIMessages({ messages: chat.messages })).toMatchObject([
    {},
    { parts: [{ text: "Before" }, { output: "gone" }, { state: "output-denied" }, { text: "After" }] },
  ]);
  expect(await drover.getDecision(id)).toMatchObject({ decidedBy: "page" });
});

test("an approval that was settled elsewhere does not strand the chat", async () => {
  const { chat, agent, drover } = await startChat();
  const outcome = agent.approve(exec("a"));
  const id = await asked(chat);
  await drover.decide(id, { approve: true });
  await outcome;
  agent.end();
  await chat.addToolApprovalResponse({ id, approved: true });
  await ended(chat);
});

test("a question is a tool for the page, whose secret answer does not stay in the message", async () => {
  const { chat, sent, agent } = await startChat();
  const outcome = agent.ask({
    purpose: "question",
    questions: [{ id: "q1", text: "Word?", kind: "text", secret: true }],
  });
  await sent;
  const [{ toolName, toolCallId }] = chat.lastMessage.parts;
  await chat.addToolOutput({ tool: toolName, toolCallId, output: { answers: [{ questionId: "q1", text: "sesame" }] } });
  expect(await outcome).toMatchObject({ answers: [{ text: "sesame" }] });
  agent.end();
  await ended(chat);
  expect(chat.lastMessage.parts).toMatchObject([{ output: { status: "submitted", answers: [{ text: "[secret]" }] } }]);
});

test("a page that was closed resumes the running turn, and finds none later", async () => {
  const show = await startChat();
  show.agent.say("Early ");
  await until(() => expect(show.chat.lastMessage.parts[0].text).toBe("Early "));
  await show.chat.stop();
  const reloaded = chatOn(show);
  const resumed = reloaded.resumeStream();
  await until(() => expect(reloaded.lastMessage.parts).toHaveLength(1));
  show.agent.say("and late");
  show.agent.end();
  await resumed;
  expect(reloaded.lastMessage.parts).toMatchObject([{ text: "Early and late" }]);
  const later = chatOn(show);
  await later.resumeStream();
  expect([later.status, later.messages]).toEqual(["ready", []]);
});

test("a failed turn is the chat's error", async () => {
  const { chat, sent, agent } = await startChat();
  agent.fail(new Failure("rate_limited", "Slow down"));
  await sent;
  expect([chat.error.message, chat.lastMessage.metadata.error.code]).toEqual(["Slow down", "rate_limited"]);
});

test("a token reaches only its own thread, and a thread only its own cards", async () => {
  const show = await startChat();
  void show.agent.approve(exec("a"));
  const id = await asked(show.chat);
  const other = await (await show.drover.getAgent(show.thread.agentId)).createThread();
  const { token } = await show.drover.createToken({ threadId: other.id });
  for (const [given, code] of [
    [token, "not_found"],
    ["wrong", "unauthorized"],
  ]) {
    const chat = chatOn(show, given);
    await chat.sendMessage({ text: "hello" });
    expect(JSON.parse(chat.error.message).code).toBe(code);
    await chat.resumeStream();
    expect(JSON.parse(chat.error.message).code).toBe(code);
  }
  const parts = [{ type: "dynamic-tool", state: "approval-responded", approval: { id, approved: true } }];
  const body = { messages: [{ role: "assistant", parts }] };
  await expect(uiMessageResponse(show.embedded, { threadId: other.id, body })).rejects.toMatchObject({
    code: "not_found",
  });
  expect(await show.drover.getDecision(id)).toMatchObject({ status: "pending" });
});

test("the function serves a route of your own, and takes inline files only", async () => {
  const show = await startPuppetShow();
  const fetch = (_url, { body }) =>
    uiMessageResponse(show.drover, { threadId: show.thread.id, body: JSON.parse(body) });
  const chat = chatOn(show, TOKEN, { fetch });
  const file = { type: "file", mediaType: "text/plain", filename: "notes.txt" };
  await chat.sendMessage({ text: "read", files: [{ ...file, url: "https://example.invalid/notes.txt" }] });
  expect(chat.error.message).toMatch(/data: URL/);
  const sent = chat.sendMessage({ text: "read", files: [{ ...file, url: "data:text/plain;base64,aGk=" }] });
  const agent = await show.puppet.next();
  expect(JSON.stringify([agent.prompt, agent.context, agent.attachments])).toContain("notes.txt");
  agent.end();
  await sent;
  expect(chat.status).toBe("ready");
});
