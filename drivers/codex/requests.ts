import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type ApprovalCall, answerLabels, buildQuestions, type ElicitationResult, elicit } from "agent-drover/driver";
import { historyMessage } from "./input.ts";
import { rule } from "./modes.ts";
import type { NativeTurn } from "./native-turn.ts";
import { execCall } from "./tool-calls.ts";
import type { ParamsOf, Request } from "./wire.ts";

/** `cancel` also ends the native turn. */
type Decision = "accept" | "decline" | "cancel";

const PLANNING = "Files cannot be changed in plan mode. Propose a plan instead.";

/** Answers what Codex asks during a turn. */
export async function answer({ method, params }: Request, native: NativeTurn, signal: AbortSignal): Promise<unknown> {
  switch (method) {
    case "item/commandExecution/requestApproval": {
      const { itemId, approvalId, command, cwd, reason } = params;
      const call = command ? execCall({ command, cwd }) : native.openCalls.get(itemId);
      // One command can ask several times, and each card needs an id of its own.
      const card = call && { ...call, toolCallId: approvalId ?? itemId, description: reason ?? undefined };
      return { decision: await decide(card, native, signal) };
    }
    case "item/fileChange/requestApproval": {
      const call = native.openCalls.get(params.itemId);
      const card = call && { ...call, toolCallId: params.itemId, description: params.reason ?? undefined };
      return { decision: await decide(card, native, signal) };
    }
    case "item/tool/requestUserInput":
      return { answers: await askQuestions(params, native, signal) };
    case "mcpServer/elicitation/request":
      return params._meta?.codex_approval_kind === "mcp_tool_call"
        ? approveMcpCall(params, native, signal)
        : elicit(native.turn.outlet, params, { signal });
  }
}

/** A call that can't be shown is not approved. */
async function decide(call: ApprovalCall | undefined, native: NativeTurn, signal: AbortSignal): Promise<Decision> {
  const { outlet, session } = native.turn;
  if (outlet.stopped) return "cancel";
  if (!call) return "decline";
  const ruling = rule(call, session.permissions);
  if (ruling === "allow") return "accept";
  const { status, reason } =
    ruling === "ask" ? await outlet.approve(call, { signal }) : { status: "rejected", reason: PLANNING };
  if (outlet.stopped) return "cancel";
  if (status === "approved") return "accept";
  if (reason && !signal.aborted) await explainRefusal(native, reason);
  return "decline";
}

/** A decision carries no reason. A message added during a call reaches the model right behind that call's result. */
async function explainRefusal({ thread }: NativeTurn, reason: string): Promise<void> {
  const items = [historyMessage("user", `That call was not allowed: ${reason}`)];
  await thread.server.request("thread/inject_items", { threadId: thread.id, items });
}

/** Codex 0.177 asks about a third party's tool with an empty form, which names no item. */
async function approveMcpCall(
  { serverName, message, _meta }: ParamsOf<"mcpServer/elicitation/request">,
  native: NativeTurn,
  signal: AbortSignal,
): Promise<ElicitationResult> {
  const asked = { toolName: `${serverName}.${_meta?.tool_name}`, input: _meta?.tool_params ?? {} };
  const candidates = [...native.openCalls].filter(([, { toolName }]) => toolName === asked.toolName);
  const [toolCallId] = candidates.find(([, { input }]) => isDeepStrictEqual(input, asked.input)) ?? candidates[0] ?? [];
  const action = await decide(
    { ...asked, toolCallId: toolCallId ?? randomUUID(), description: message },
    native,
    signal,
  );
  return action === "accept" ? { action, content: {} } : { action };
}

/** With no answers, Codex goes on by its own judgement. */
async function askQuestions(
  { itemId, questions: asked }: ParamsOf<"item/tool/requestUserInput">,
  native: NativeTurn,
  signal: AbortSignal,
): Promise<Record<string, { answers: string[] }>> {
  const questions = buildQuestions(
    asked.map(({ question, header, options, isOther, isSecret }) => ({
      text: question,
      header,
      options,
      allowCustom: isOther,
      secret: isSecret,
    })),
  );
  const outcome = await native.turn.outlet.ask({ toolCallId: itemId, purpose: "question", questions }, { signal });
  if (outcome.status !== "submitted") return {};
  return Object.fromEntries(
    questions.map((question, index) => [asked[index]?.id, { answers: answerLabels(question, outcome.answers[index]) }]),
  );
}
