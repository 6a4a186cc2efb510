import { randomUUID } from "node:crypto";
import { EventEmitter, on } from "node:events";
import { readFile } from "node:fs/promises";
import * as kit from "agent-drover/driver";

const FAILURE_KINDS = { no_session: "history_lost", context_length_exceeded: "context_overflow" };

/** @type {import("agent-drover/driver").Driver} */
export const toy = {
  runtime: "toy",
  title: "Toy agent",
  caps: { needsCredential: true },

  async prompt(input) {
    const { agent, id: threadId } = input.thread;
    const spec = { key: { name: "toy", threadId }, start: (scope) => start(scope, agent) };
    const lease = await agent.processes.lease(spec, input.signal);
    // The toy has no way to stop a turn. Closing its process also ends its commands.
    const interrupt = kit.onAbort(input.signal, () => lease.scope.close());
    try {
      return await runTurn(input, lease);
    } catch (error) {
      await lease.scope.close();
      throw error.name === "AbortError" ? lease.scope.signal.reason : error;
    } finally {
      interrupt[Symbol.dispose]();
      lease[Symbol.dispose]();
    }
  },
};

async function start(scope, { workspace, baseUrl = "https://api.openai.com/v1", log }) {
  // The real key stays outside: the agent gets a placeholder, which the broker swaps on this one route.
  const routes = [{ method: "POST", path: "/chat/completions" }];
  const broker = await scope.broker({ upstream: baseUrl, routes, onFault: ({ failure }) => scope.close(failure) });
  const program = await workspace.publish("agent.mjs", await readFile(new URL("agent.mjs", import.meta.url), "utf8"));
  const env = { BASE_URL: broker.url, API_KEY: broker.placeholder };
  const child = await scope.spawn({ command: "node", args: [program], env });
  const inbox = new EventEmitter();
  const { send } = kit.connectLines(child, { scope, log, onMessage: (message) => inbox.emit("message", message) });
  return { inbox, send };
}

async function runTurn(input, { client, scope }) {
  const { model, state, agent } = input.thread;
  const session = state.session ?? randomUUID();
  const format = input.outputSchema && kit.compileOutputSchema(input.outputSchema).instructions;
  const text = [input.context, format, ...(await imagePaths(input)), input.prompt].filter(Boolean).join("\n\n");
  const messages = on(client.inbox, "message", { signal: scope.signal });
  client.send({ type: "prompt", session, isNew: !state.session, text, model, instructions: agent.instructions });

  let usage = kit.NO_USAGE;
  for await (const [message] of messages) {
    const call = { toolCallId: message.id, toolName: "exec" };
    switch (message.type) {
      case "stored":
        await input.thread.saveState({ session });
        break;
      case "text":
        input.emit({ type: "text_delta", delta: message.text });
        break;
      case "usage":
        usage = kit.addUsage(usage, { inputTokens: message.input, outputTokens: message.output });
        input.emit({ type: "usage_update", usage });
        break;
      case "run": {
        const asked = { ...call, input: { command: message.command } };
        input.emit({ type: "tool_call_start", ...asked });
        const { status, reason } = await input.approve(asked, { signal: scope.signal });
        if (status !== "approved") input.emit({ type: "tool_call_end", ...call, status: "rejected", error: reason });
        client.send({ type: "verdict", allow: status === "approved", reason });
        break;
      }
      case "ran": {
        const result = { stdout: message.output, exitCode: message.exitCode };
        input.emit({ type: "tool_call_end", ...call, status: result.exitCode === 0 ? "completed" : "failed", result });
        break;
      }
      case "error":
        throw new kit.Failure(FAILURE_KINDS[message.code] ?? kit.failureKindOfStatus(message.status), message.message);
      case "done":
        return { stopReason: "end_turn" };
    }
  }
}

async function imagePaths({ images, imagesAsFiles }) {
  if (images.length === 0) return [];
  if (!imagesAsFiles) throw new kit.Failure("unsupported", "The toy agent takes images only with imageFallback.");
  return imagesAsFiles();
}
