// What the model sees: a module's blocks and skills, a session's memory, and a projection of it.
import { LoopAgent, windowMemory } from "agent-drover/loop";
import { model } from "./model.mjs";

const support = {
  skills: [{ name: "complaints", instructions: "Say sorry once, then say what happens next." }],
  // A dynamic block goes last, so all before it can be cached.
  blocks: ({ userId }) => [{ name: "customer", dynamic: true, text: `The customer is ${userId}.` }],
};

/** The memory keeps every word. The model sees only the start of each earlier message. */
const abridge = (messages) =>
  messages.map((message) => (message === messages.at(-1) ? message : { ...message, text: message.text.slice(0, 200) }));

const agent = new LoopAgent({
  model,
  instructions: "You answer for a shop.",
  modules: [support],
  memory: windowMemory(20),
  projector: abridge,
});

const session = { sessionId: "ticket-1", userId: "customer-7" };
await agent.run({ ...session, input: "Order A-17 came broken." });
console.log((await agent.run({ ...session, input: "Which order was that?" })).text);
