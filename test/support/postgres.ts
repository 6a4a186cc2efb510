import { randomBytes } from "node:crypto";
import pg from "pg";
import { inject, onTestFinished } from "vitest";

/** Absent on a machine without PostgreSQL. The global set-up has said so. */
export const POSTGRES_URL = inject("postgresUrl");

/** An empty database that goes when the test ends. */
export async function scratchDatabase(serverUrl = POSTGRES_URL) {
  const name = `test_${randomBytes(6).toString("hex")}`;
  await query(serverUrl, `create database ${name}`);
  onTestFinished(async () => void (await query(serverUrl, `drop database ${name} with (force)`)));
  return new URL(name, serverUrl).href;
}

export async function query(url, text) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return client
    .query(text)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}
