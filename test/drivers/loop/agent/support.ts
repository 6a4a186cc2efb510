import { type AgentOptions, defineTool, LoopAgent, type RunEvent } from "agent-drover/loop";
import { z } from "zod";

/** Text, an error to throw, or calls as `[name, input]`. */
export type Step = string | Error | [name: string, input?: unknown][];

/** An AI SDK model that plays `steps`, then answers "done". Each call costs 10 tokens in and 2 out. */
export function fakeModel(steps: Step[]) {
  const requests = [];
  async function doGenerate(request) {
    const step = steps[requests.push(request) - 1] ?? "done";
    if (step instanceof Error) throw step;
    const content =
      typeof step === "string"
        ? [{ type: "text", text: step }]
        : step.map(([toolName, input = {}], index) => ({
            type: "tool-call",
            toolCallId: `c${index}`,
            toolName,
            input: typeof input === "string" ? input : JSON.stringify(input),
          }));
    return {
      content,
      finishReason: { unified: "stop" },
      usage: { inputTokens: { total: 10 }, outputTokens: { total: 2 } },
    };
  }
  async function doStream(request) {
    const { content, ...finish } = await doGenerate(request);
    const parts = content.flatMap((part) =>
      part.type === "text" ? part.text.split(/(?= )/).map((delta) => ({ type: "text-delta", delta })) : part,
    );
    return { stream: ReadableStream.from([...parts, { type: "finish", ...finish }]) };
  }
  return { requests, doGenerate, doStream };
}

/** An agent with one tool for each permission, named after it. */
export function rig(steps: Step[] = [], options: Partial<AgentOptions> = {}) {
  const model = fakeModel(steps);
  const ran: string[] = [];
  const events: RunEvent[] = [];
  const tools = ["read", "write", "exec", "external"].map((name) =>
    defineTool({
      name,
      description: name,
      permission: name,
      input: z.object({ note: z.string().optional() }),
      run: ({ note }) => ran.push(name) && `${name} saw ${note}`,
    }),
  );
  const settings = { model, tools, sink: (event) => events.push(event), ...options };
  const facts = () => events.filter(({ type }) => !type.startsWith("stage_")).map(({ type }) => type);
  const toolReplies = () =>
    model.requests
      .at(-1)
      .prompt.flatMap(({ role, content }) => (role === "tool" ? content.map(({ output }) => output.value) : []));
  return { agent: new LoopAgent(settings), settings, requests: model.requests, ran, events, facts, toolReplies };
}

export const tool = (name: string, run, more = {}) =>
  defineTool({ name, description: name, permission: "read", run, ...more });

export const boom = () => {
  throw new Error("boom");
};
