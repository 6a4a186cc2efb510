import { once } from "node:events";
import { spawnRpc } from "./stdio.mjs";

/** Codex keeps them, and a turn that repeats them is slower. */
const TURN_SETTINGS = { summary: "none", sandboxPolicy: { type: "externalSandbox", networkAccess: "restricted" } };

/** One `codex app-server` for all threads, asked what Drover's driver asks. */
export async function start({ launch, toolsUrl }) {
  const server = { url: toolsUrl, required: true, default_tools_approval_mode: "approve" };
  const config = toolsUrl ? { "mcp_servers.drover": server } : {};
  const opening = { model: launch.model, cwd: launch.cwd, approvalPolicy: "untrusted", sandbox: "read-only", config };
  let rpc;

  async function connect() {
    rpc = spawnRpc(launch);
    const capabilities = { experimentalApi: true };
    await rpc.request("initialize", { clientInfo: { name: "bench", version: "1" }, capabilities });
    rpc.notify("initialized");
  }

  async function open() {
    const threadId = (await rpc.request("thread/start", opening)).thread.id;
    let settledOn;
    return {
      async prompt(text, onText) {
        if (!rpc)
          await connect().then(() => rpc.request("thread/resume", { ...opening, threadId, excludeTurns: true }));
        rpc.heard.removeAllListeners("item/agentMessage/delta");
        rpc.heard.on("item/agentMessage/delta", ({ delta }) => onText(delta));
        const turn = { threadId, input: [{ type: "text", text }], ...(settledOn !== rpc && TURN_SETTINGS) };
        settledOn = rpc;
        await Promise.all([once(rpc.heard, "turn/completed"), rpc.request("turn/start", turn)]);
      },
      close: () => rpc.request("thread/unsubscribe", { threadId }),
      async shut() {
        await rpc.end();
        rpc = undefined;
      },
    };
  }

  await connect();
  return { open };
}
