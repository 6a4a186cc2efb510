import { z } from "zod";

/**
 * Runs inside OpenCode 1.19, and mends two things:
 * - Over ACP it reports the usage of a turn's last model call alone, and nothing of retries or of why the model stopped.
 *   The plugin sends these on the same pipe, a sub-agent's usage under the session that began it.
 * - A compaction that was cut off stays pending, and would run in the next prompt's place. The plugin deletes it first.
 */
export const PLUGIN = `
export const Drover = async ({ client }) => {
  const parents = new Map();
  const tidy = new Set();
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);
  const send = (method, params) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method, params }) + "\\n");

  async function dropPendingCompaction(id) {
    const { data: last = [] } = await client.session.messages({ path: { id }, query: { limit: 2 } });
    const start = last.findIndex(({ parts }) => parts.some(({ type }) => type === "compaction"));
    if (start === -1 || last[start + 1]?.info.finish) return false;
    for (const { info } of last.slice(start).reverse()) {
      await client._client.delete({ url: "/session/" + id + "/message/" + info.id, throwOnError: true });
    }
    return true;
  }

  return {
    async "chat.message"({ sessionID }) {
      while (!tidy.has(sessionID) && (await dropPendingCompaction(sessionID)));
      tidy.add(sessionID);
    },
    async event({ event: { type, properties: { info, part, sessionID, status } = {} } }) {
      if (type === "session.created" && info.parentID) parents.set(info.id, info.parentID);
      if (type === "session.status") send("_drover/status", { sessionId: sessionID, ...status });
      if (type !== "message.part.updated") return;
      if (part.type === "compaction") tidy.delete(part.sessionID);
      if (part.type === "step-finish") {
        const reason = parents.has(part.sessionID) ? undefined : part.reason;
        send("_drover/step", { sessionId: rootOf(part.sessionID), tokens: part.tokens, cost: part.cost, reason });
      }
    },
  };
};
`;

export const Status = z.object({ type: z.string(), attempt: z.number().optional() });

/** No figure includes another. */
export const Step = z.object({
  /** Absent for a sub-agent's step. */
  reason: z.string().optional(),
  cost: z.number(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
});
