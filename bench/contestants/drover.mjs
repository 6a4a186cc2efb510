import { json } from "node:stream/consumers";
import { checkCompleted, send, streamTurn } from "../lib/http.mjs";

/** Embedded, or as a client of `service`: with `connect()`, or `isPlain`, with bare HTTP requests. */
export async function start({ agent: input, options, service, isPlain }) {
  const drover = service ? (await import("agent-drover/client")).connect(service) : await embed(options);
  const agent = await drover.createAgent(input);
  const controls = (id) => ({
    close: () => drover.call("deleteThread", { id }),
    shut: () => drover.call("restartAgent", { id: agent.id }),
  });

  async function openPlain() {
    const { id } = await json(await send(`${service.url}/v1/threads`, { ...service, body: { agentId: agent.id } }));
    return { ...controls(id), prompt: (text, onText) => streamTurn(service, id, text, onText) };
  }

  async function open() {
    const thread = await agent.createThread();
    async function prompt(text, onText) {
      for await (const event of await thread.prompt(text)) {
        if (event.type === "text_delta") onText(event.delta);
        if (event.type === "agent_end") checkCompleted(event);
      }
    }
    return { ...controls(thread.id), prompt };
  }

  return { open: isPlain ? openPlain : open, close: () => drover.close() };
}

async function embed(options) {
  const [{ createDrover }, extras] = await Promise.all([import("agent-drover"), import("../lib/extras.mjs")]);
  return createDrover({ ...options, ...extras.default });
}
