/**
 * Runs one contestant, and times it from inside, as its user would. A contestant's module exports `start(setUp)`, which
 * gives `{ open(), prepare?(), close?() }`. `open()` gives a thread: `{ prompt(text, onText), close?(), shut?() }`.
 */

import { wordsFor } from "./prompts.mjs";

const threads = [];
let contestant;

const orders = {
  async start({ module, setUp }) {
    contestant = await (await import(module)).start(setUp);
  },
  open: async () => threads.push(await contestant.open()) - 1,
  /** On a new thread, unless one is named. */
  async turn({ thread, prompt }) {
    const started = performance.now();
    const id = thread ?? threads.push(await contestant.open()) - 1;
    let [text, firstMs, lastMs] = [""];
    await threads[id].prompt(prompt, (delta) => {
      if (!delta) return;
      lastMs = performance.now() - started;
      firstMs ??= lastMs;
      text += delta;
    });
    if (text.trim() !== wordsFor(prompt).join("").trim()) throw new Error(`Wrong text: "${text.slice(0, 500)}"`);
    contestant.prepare?.();
    return { thread: id, firstMs, lastMs };
  },
  /** Ends the thread's process, and keeps the thread. */
  shut: async ({ thread }) => void (await threads[thread].shut()),
  close: async ({ thread }) => void (await threads[thread].close?.()),
  stop: async () => void (await contestant.close?.()),
};

process.once("disconnect", () => process.exit());
process.on("message", ({ order, ...input }) =>
  orders[order](input).then(
    (result) => process.send({ result }),
    (error) => process.send({ error: error.stack }),
  ),
);
