/** Notifications in the shapes that agents use, with fields that go missing or turn into junk. */

import fc from "fast-check";

const junk = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom(null, "", "constructor", [], {}));
const mostly = (usual) => fc.oneof({ arbitrary: usual, weight: 12 }, junk);
const one = (...values) => fc.constantFrom(...values);
const list = (item) => fc.array(mostly(item), { maxLength: 2 });
const damaged = (fields) => Object.fromEntries(Object.entries(fields).map(([name, usual]) => [name, mostly(usual)]));
const all = (fields) => fc.record(damaged(fields));
const some = (fields) => fc.record(damaged(fields), { requiredKeys: [] });
const update = (name: string, fields) => fc.record({ sessionUpdate: one(name), ...damaged(fields) });

const text = one("a", "a\nb\n", "é雪🚀", "../x", "[MODE_UPDATE] plan", "Command exited with code: 3");
const count = fc.oneof(fc.nat(1000), one(-1, 0.5));
const callId = one("call", "write_file__1", "invoke_agent__1");
const sessionId = one("own", "own", "own", "child");
const block = all({ type: one("text", "image", "resource_link"), text });

const call = some({
  kind: one("execute", "read", "edit", "delete", "move", "search", "fetch", "think", "other"),
  status: one("pending", "in_progress", "completed", "failed"),
  title: one("exec", "todowrite", "Run it"),
  locations: list(all({ path: text })),
  content: list(
    fc.oneof(
      all({ type: one("content"), content: block }),
      all({ type: one("diff"), path: text, oldText: text, newText: text }),
      all({ type: one("session"), sessionId }),
    ),
  ),
  rawInput: some({ command: text, path: text, content: text, old_string: text, new_string: text, tool_name: text }),
  rawOutput: some({ exit_code: count, stdout: list(count), metadata: some({ exit: count, diff: text }) }),
  _meta: some({
    "x.ai/tool": all({
      name: one("run_terminal_command", "search_replace", "grep", "use_tool", "spawn_subagent", "exec"),
    }),
  }),
});

const standard = fc.oneof(
  ...["tool_call", "tool_call", "tool_call_update", "tool_call_update"].map((sessionUpdate) =>
    fc.tuple(callId, call).map(([toolCallId, fields]) => ({ sessionUpdate, toolCallId, ...fields })),
  ),
  update("agent_message_chunk", { content: block, messageId: text }),
  update("agent_thought_chunk", { content: block }),
  update("plan", { entries: list(all({ content: text, status: one("pending", "completed") })) }),
  update("usage_update", { used: count, size: count, cost: all({ amount: count, currency: one("USD") }) }),
  update("current_mode_update", { currentModeId: one("plan", "default") }),
  update("available_commands_update", { availableCommands: list(all({ name: text })) }),
  update("notice", { title: text, severity: text }),
  update("subagent_update", { sessionId }),
);

const grok = fc.oneof(
  update("response_completed", { usage: all({ input_tokens: count, output_tokens: count, reasoning_tokens: count }) }),
  update("turn_completed", {
    prompt_id: text,
    stop_reason: one("end_turn", "error"),
    usage: all({ costUsdTicks: count }),
  }),
  update("retry_state", { type: one("retrying", "failed"), attempt: count }),
  update("goal_updated", { objective: text, status: one("active", "cleared"), tokens_used: count, elapsed_ms: count }),
  update("task_backgrounded", { task_id: text, tool_call_id: callId }),
  update("task_completed", { task_snapshot: all({ task_id: text, exit_code: count, signal: text }) }),
  update("subagent_spawned", { child_session_id: sessionId, description: text }),
  update("subagent_finished", { child_session_id: sessionId, status: one("completed"), output: text }),
);

const tokens = all({ input: count, output: count, reasoning: count, cache: all({ read: count, write: count }) });
const message = (method: string, fields) => fc.record({ method: one(method), params: all({ sessionId, ...fields }) });

export const notification = fc.oneof(
  { arbitrary: message("session/update", { update: standard }), weight: 10 },
  { arbitrary: message("_x.ai/session_notification", { update: grok }), weight: 4 },
  message("_x.ai/queue/changed", { runningPromptId: text }),
  message("_drover/step", { tokens, cost: count, reason: text }),
  message("_drover/status", { type: one("busy", "retry"), attempt: count }),
);
