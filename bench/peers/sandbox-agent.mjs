import { spawn } from "node:child_process";
import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxAgent } from "sandbox-agent";
import { acpClient, textOf } from "../contestants/acp-wire.mjs";
import { connectRpc } from "../contestants/stdio.mjs";
import { freePort, openEvents, readEvents, send } from "../lib/http.mjs";
import { wordsFor } from "../lib/prompts.mjs";
import { acpSession } from "./options.mjs";

/** Its server runs the ACP adapters, which it finds on PATH. */
export async function start(setUp) {
  const { server, agent, launch, withSdk } = setUp;
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  await symlink(launch.command, join(launch.env.HOME, agent));
  const env = { ...process.env, PATH: `${launch.env.HOME}:${launch.env.PATH}`, SANDBOX_AGENT_REQUIRE_PREINSTALL: "1" };
  spawn(server, ["server", `--port=${port}`, "--no-token", "--no-telemetry"], {
    env,
    cwd: launch.cwd,
    stdio: "ignore",
  });
  while (!(await send(`${url}/v1/health`).then(text, () => false))) await sleep(20);
  const session = acpSession(setUp);
  const client = withSdk ? await throughSdk(url, agent, session) : await acpClient(() => overHttp(url, agent), session);
  return { open: async () => awaitingAllText(await client.open()) };
}

async function throughSdk(baseUrl, agent, session) {
  const sdk = await SandboxAgent.connect({ baseUrl });
  async function open() {
    const thread = await sdk.createSession({ agent, sessionInit: { ...session, mcpServers: [] } });
    let stopListening;
    return {
      async prompt(text, onText) {
        stopListening?.();
        stopListening = thread.onEvent(({ payload }) => onText(textOf(payload.params)));
        await thread.prompt([{ type: "text", text }]);
      },
      close: () => thread.rawSend("session/close", {}),
    };
  }
  return { open };
}

/** A request is a POST with the reply as its body, and notifications come on one stream. */
function overHttp(url, agent) {
  const endpoint = `${url}/v1/acp/bench`;
  let events;
  return connectRpc((onMessage) => ({
    async send(body) {
      const reply = await text(await send(`${endpoint}?agent=${agent}`, { body }));
      if (!events) {
        events = await openEvents(endpoint);
        void readEvents(events, (message) => message.method && onMessage(message));
      }
      onMessage(JSON.parse(reply));
    },
  }));
}

/** A prompt's reply travels apart from its text, and can overtake it. */
function awaitingAllText(thread) {
  async function prompt(text, onText) {
    const lastWord = wordsFor(text).at(-1).trim();
    const { promise: whole, resolve } = Promise.withResolvers();
    await thread.prompt(text, (delta) => {
      onText(delta);
      if (delta?.includes(lastWord)) resolve();
    });
    await Promise.race([whole, sleep(5000)]);
  }
  return { ...thread, prompt };
}
