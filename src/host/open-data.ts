import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { DroverError, messageOf } from "../port/errors.ts";
import { keptSecret } from "../store/kept-secret.ts";
import { openSqlite } from "../store/sqlite/index.ts";
import type { Store } from "../store/store.ts";
import { Vault } from "../store/vault.ts";
import { newId } from "./ids.ts";
import { DEFAULT_LEASE_MS, type HostOptions } from "./options.ts";

export const SQLITE_FILE = "drover.db";

export interface Data {
  readonly store: Store;
  readonly vault: Vault;
  /** The data directory's own name, which moves with it. */
  readonly volume: string;
}

export async function openData({
  dataDir,
  database,
  encryptionKey,
  leaseMs = DEFAULT_LEASE_MS,
}: HostOptions): Promise<Data> {
  if (!(leaseMs >= 1000)) throw new DroverError("invalid_config", "A lease must last at least a second.");
  await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    throw new DroverError("invalid_config", `Cannot use the data directory: ${messageOf(cause)}.`, { cause });
  });
  const [secret, volume] = await Promise.all([
    encryptionKey ?? keptSecret(join(dataDir, "encryption-key")),
    keptSecret(join(dataDir, "volume")),
  ]);
  const vault = new Vault(secret);
  if (!database) return { vault, volume, store: await openSqlite(join(dataDir, SQLITE_FILE)) };
  const { openPostgres } = await import("../store/postgres/index.ts");
  return {
    vault,
    volume,
    store: await openPostgres({ url: database.trim(), replicaId: newId("rep"), volume, leaseMs }),
  };
}
