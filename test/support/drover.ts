import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createDrover, type DroverOptions } from "../../src/index.ts";

/** A directory that goes when the test ends. */
export async function scratchDir() {
  const directory = await realpath(await mkdtemp(join(tmpdir(), "drover-test-")));
  onTestFinished(() => rm(directory, { recursive: true, force: true }));
  return directory;
}

/** A Drover that is closed when the test ends. Pass the same `dataDir` again to restart one. */
export async function startDrover(options: Partial<DroverOptions> = {}) {
  const dataDir = options.dataDir ?? (await scratchDir());
  const drover = await createDrover({ installMissing: false, ...options, dataDir });
  onTestFinished(() => drover.close());
  return { ...drover, dataDir };
}

export async function collect<Item>(items: AsyncIterable<Item>) {
  const collected: Item[] = [];
  for await (const item of items) collected.push(item);
  return collected;
}

/** The first event of a type that also fits `matches`. */
export async function firstEvent(events, type, matches = (_event) => true) {
  for await (const event of events) if (event.type === type && matches(event)) return event;
  throw new Error(`The stream ended without a ${type}.`);
}
