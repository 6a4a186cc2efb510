import { spawnRpc } from "./stdio.mjs";

export function start({ launch }) {
  return acpClient(() => spawnRpc(launch), { cwd: launch.cwd });
}

/** One ACP agent for all threads. `session` is what opening one sends. */
export async function acpClient(connectRpc, session) {
  const opening = { ...session, mcpServers: [] };
  let rpc;

  async function connect() {
    rpc = await connectRpc();
    await rpc.request("initialize", { protocolVersion: 1, clientCapabilities: {} });
  }

  async function open() {
    const { sessionId } = await rpc.request("session/new", opening);
    return {
      async prompt(text, onText) {
        if (!rpc) await connect().then(() => rpc.request("session/resume", { ...opening, sessionId }));
        rpc.heard.removeAllListeners("session/update").on("session/update", (params) => onText(textOf(params)));
        await rpc.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      },
      close: () => rpc.request("session/close", { sessionId }),
      async shut() {
        await rpc.end();
        rpc = undefined;
      },
    };
  }

  await connect();
  return { open };
}

export function textOf(params) {
  return params?.update?.sessionUpdate === "agent_message_chunk" ? params.update.content.text : undefined;
}
