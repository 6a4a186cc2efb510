import { mkdtemp, readFile, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { createDrover, type DroverOptions } from "../../src/index.ts";
import { scratchDatabase } from "./postgres.ts";
import { POSTGRES_BIN } from "./postgres-server.ts";

/** By data directory, where the tests run a second time on PostgreSQL. */
const databases = new Map<string, string>();

/** A directory that goes when the test ends. */
export async function scratchDir() {
  const directory = await realpath(await mkdtemp(join(tmpdir(), "drover-test-")));
  onTestFinished(() => rm(directory, { recursive: true, force: true }));
  return directory;
}

/** A Drover that is closed when the test ends. Pass the same `dataDir` again to restart one. */
export async function startDrover(options: Partial<DroverOptions> = {}) {
  const dataDir = options.dataDir ?? (await scratchDir());
  if (process.env.TEST_STORE === "postgres" && !databases.has(dataDir)) databases.set(dataDir, await scratchDatabase());
  const drover = await createDrover({ installMissing: false, database: databases.get(dataDir), ...options, dataDir });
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

/** All that the store of a data directory has written, as text. */
export async function storedText(dataDir: string) {
  const database = databases.get(dataDir);
  if (database) return (await execa(join(POSTGRES_BIN, "pg_dump"), [database])).stdout;
  const files = await Promise.all(
    ["drover.db", "drover.db-wal"].map((name) => readFile(join(dataDir, name), "latin1")),
  );
  return files.join("");
}
