// Loaded into the service, so that a test can ask what its heap holds after a collection.
import { getHeapSpaceStatistics } from "node:v8";

process.on("message", async () => {
  // What the first collection finalizes, the second frees.
  for (const _ of [1, 2]) await new Promise((resolve) => setImmediate(resolve, globalThis.gc()));
  const data = getHeapSpaceStatistics().filter(({ space_name }) => !space_name.startsWith("code"));
  const heap = data.reduce((sum, { space_used_size }) => sum + space_used_size, 0);
  process.send({ heapMb: heap / 2 ** 20, buffersMb: process.memoryUsage().arrayBuffers / 2 ** 20 });
});
process.channel.unref();
