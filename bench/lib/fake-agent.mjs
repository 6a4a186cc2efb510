// Takes orders on stdin, and answers each with `count` lines of one delta each:
//   { turnId, count, size }       as fast as they are read
//   { turnId, count, alternate }  text and reasoning in turn, so that none can be folded
//   { turnId, count, everyMs }    at that pace, each with the time at which it left
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const LINES_PER_WRITE = 100;

createInterface(process.stdin).on("line", async (line) => {
  const order = JSON.parse(line);
  await (order.everyMs ? pace(order) : flood(order));
  await write(lineOf(order));
});

async function flood({ count, size = 6, alternate, ...order }) {
  const delta = "x".repeat(size);
  const typeOf = (index) => (alternate && index % 2 ? "reasoning_delta" : "text_delta");
  for (let sent = 0; sent < count; sent += LINES_PER_WRITE) {
    const length = Math.min(LINES_PER_WRITE, count - sent);
    await write(Array.from({ length }, (_, index) => lineOf(order, { type: typeOf(index), delta })).join(""));
  }
}

async function pace({ count, everyMs, ...order }) {
  const start = performance.now();
  for (let index = 0; index < count; index += 1) {
    await sleep(Math.max(0, start + index * everyMs - performance.now()));
    await write(lineOf(order, { type: "text_delta", delta: `${process.hrtime.bigint()} ` }));
  }
}

function lineOf({ turnId }, event) {
  return `${JSON.stringify({ turnId, event })}\n`;
}

async function write(text) {
  if (!process.stdout.write(text)) await once(process.stdout.setMaxListeners(0), "drain");
}
