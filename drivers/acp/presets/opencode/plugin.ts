import { z } from "zod";

/**
 * Over ACP, OpenCode 1.19 reports the usage of a turn's last model call alone, and nothing of retries. This plugin runs
 * inside it and sends both on the same pipe, a sub-agent's usage under the session that began it.
 */
export const PLUGIN = `
export const Drover = async () => {
  const parents = new Map();
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);
  const send = (method, params) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method, params }) + "\\n");
  return {
    async event({ event: { type, properties: { info, part, sessionID, status } = {} } }) {
      if (type === "session.created" && info.parentID) parents.set(info.id, info.parentID);
      if (type === "session.status") send("_drover/status", { sessionId: sessionID, ...status });
      if (type === "message.part.updated" && part.type === "step-finish") {
        send("_drover/step", { sessionId: rootOf(part.sessionID), tokens: part.tokens, cost: part.cost });
      }
    },
  };
};
`;

export const Status = z.object({ type: z.string(), attempt: z.number().optional() });

/** No figure includes another. */
export const Step = z.object({
  cost: z.number(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
});
