// A chat bot with approvals and a tool of its own. Standard input stands in for the chat: type `ada: some message`.
//   API_KEY=... node bot.mjs DATA_DIR
import { createInterface } from "node:readline";
import { createDrover, defineTool } from "agent-drover";
import { describeTool } from "agent-drover/client";
import { z } from "zod";

const { RUNTIME = "codex", API_KEY, BASE_URL, MODEL } = process.env;
const post = (text) => console.log(`bot: ${text}`);

const myTickets = defineTool({
  name: "my_tickets",
  description: "Lists the open tickets of the person who asks.",
  permission: "read",
  input: z.object({}),
  // The identity comes from Drover, so no prompt can make the agent ask as someone else.
  run: (_input, { identity }) => [`${identity.actor}'s build is red`],
});

const drover = await createDrover({ dataDir: process.argv[2], tools: [myTickets] });
const thread = await threadOf("general");
const replying = reply();

for await (const line of createInterface(process.stdin)) {
  const [, actor, text] = /^(\w+):\s*(.+)/.exec(line) ?? [];
  await hear(actor, text).catch((error) => post(error.message));
}
await drover.close();
await replying.catch(() => {});

/** One agent and thread for each channel, found again after a restart by `externalId`. */
async function threadOf(externalId) {
  const [known] = (await drover.listThreads({ externalId })).items;
  if (known) return known;
  const agent = await drover.createAgent({
    runtime: RUNTIME,
    apiKey: API_KEY,
    baseUrl: BASE_URL,
    model: MODEL,
    tools: ["my_tickets"],
  });
  return agent.createThread({ externalId });
}

async function hear(actor, text) {
  if (!actor) return post('Type "name: message".');
  const [command, decisionId] = text.split(" ");
  if (command === "/yes" || command === "/no") await drover.decide(decisionId, { approve: command === "/yes", actor });
  // Several people can type at once: what comes during a turn joins it, or waits for its end.
  else await thread.prompt(text, { actor, whenBusy: "steer" });
}

async function reply() {
  for await (const event of thread.events({ after: thread.lastEventId })) {
    if (event.type === "tool_approval_request" && event.status === "pending") {
      const { verb, subject } = describeTool(event);
      post(`${verb} ${subject}? /yes ${event.decisionId} or /no ${event.decisionId}`);
    } else if (event.type === "user_input_request" && event.status === "pending") {
      await drover.decide(event.decisionId, { approve: false, reason: "Ask in plain text." });
    } else if (event.type === "agent_end") {
      const { text, error } = await (await drover.getTurn(event.turnId)).result();
      post(error?.message ?? text);
    }
  }
}
