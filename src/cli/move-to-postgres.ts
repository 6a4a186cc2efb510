import { access } from "node:fs/promises";
import { join } from "node:path";
import { droverOptions, type Flags, loadConfig } from "../config/load.ts";
import { SQLITE_FILE } from "../host/open-data.ts";
import { DroverError } from "../port/errors.ts";
import { importSqlite } from "../store/postgres/import.ts";

export async function moveToPostgres(flags: Flags): Promise<void> {
  const { dataDir, database } = droverOptions(await loadConfig(flags));
  if (!database) throw new DroverError("invalid_config", "Name the PostgreSQL database with --database.");
  const path = join(dataDir, SQLITE_FILE);
  await access(path).catch(() => {
    throw new DroverError("invalid_config", `There is no SQLite store at ${path}. Name its directory with --data.`);
  });
  const counts = Object.entries(await importSqlite({ path, url: database })).filter(([, count]) => count > 0);
  const lines = [
    ...counts.map(([table, count]) => `${table}: ${count}`),
    `Moved. Serve with the same --database, and keep ${dataDir}: it has the workspaces' files and the encryption key.`,
  ];
  process.stdout.write(`${lines.join("\n")}\n`);
}
