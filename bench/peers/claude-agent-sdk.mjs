import { PassThrough } from "node:stream";
import { query, startup } from "@anthropic-ai/claude-agent-sdk";
import { claudeOptions } from "./options.mjs";

/** With streamed input, so that a thread keeps its process. `prewarmed` starts the next thread's ahead. */
export function start({ launch, prewarmed }) {
  const { command, cwd, env } = launch;
  const options = { ...claudeOptions(launch), cwd, env, pathToClaudeCodeExecutable: command };
  Object.assign(options, { includePartialMessages: true, permissionMode: "default" });
  let spare;

  async function open() {
    const input = new PassThrough({ objectMode: true });
    const warm = await spare;
    spare = undefined;
    const messages = warm ? warm.query(input) : query({ prompt: input, options });
    return {
      async prompt(content, onText) {
        input.write({ type: "user", message: { role: "user", content }, parent_tool_use_id: null });
        for (let next = await messages.next(); next.value.type !== "result"; next = await messages.next()) {
          onText(next.value.event?.delta?.text);
        }
      },
      close: () => messages.close(),
    };
  }

  function prepare() {
    if (prewarmed) spare ??= startup({ options });
  }

  return { open, prepare };
}
