/** A config file: one host tool, and a runtime whose agent does nothing but send text. */

import { EventEmitter, once } from "node:events";
import { readFile } from "node:fs/promises";
import { defineTool } from "agent-drover";
import { connectLines } from "agent-drover/driver";
import { z } from "zod";

const ping = defineTool({
  name: "ping",
  description: "Answers.",
  input: z.object({}),
  permission: "read",
  run: () => "pong",
});

/** Its prompts are the orders of fake-agent.mjs. */
const fake = {
  runtime: "fake",
  title: "Fake agent",
  caps: { toolGate: "broker" },
  async prompt({ thread, turnId, prompt, emit, signal }) {
    const { agent, state } = thread;
    // A driver with no state is told the whole thread again at each turn.
    if (!state.isOpen) await thread.saveState({ isOpen: true });
    const lease = await agent.processes.lease({ key: { name: "fake" }, start: (scope) => start(scope, agent) }, signal);
    const { send, inbox } = lease.client;
    try {
      inbox.on(turnId, emit);
      send({ turnId, ...JSON.parse(prompt) });
      await once(inbox, `${turnId} done`, { signal });
      return { stopReason: "end_turn" };
    } finally {
      inbox.off(turnId, emit);
      lease[Symbol.dispose]();
    }
  },
};

async function start(scope, { workspace, log }) {
  const source = await readFile(new URL("fake-agent.mjs", import.meta.url), "utf8");
  const child = await scope.spawn({ command: "node", args: [await workspace.publish("fake-agent.mjs", source)] });
  const inbox = new EventEmitter().setMaxListeners(0);
  const onMessage = ({ turnId, event }) => (event ? inbox.emit(turnId, event) : inbox.emit(`${turnId} done`));
  return { inbox, send: connectLines(child, { scope, log, onMessage }).send };
}

export default { drivers: [fake], tools: [ping] };
