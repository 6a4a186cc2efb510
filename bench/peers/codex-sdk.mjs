import { Codex } from "@openai/codex-sdk";

/** It starts a process for each turn, and sends a message only when it is whole. */
export function start({ launch }) {
  const codex = new Codex({ codexPathOverride: launch.command, env: launch.env });
  const options = { workingDirectory: launch.cwd, skipGitRepoCheck: true, sandboxMode: "danger-full-access" };

  function open() {
    const thread = codex.startThread(options);
    return {
      async prompt(text, onText) {
        for await (const { item } of (await thread.runStreamed(text)).events) {
          if (item?.type === "agent_message") onText(item.text);
        }
      },
    };
  }

  return { open };
}
