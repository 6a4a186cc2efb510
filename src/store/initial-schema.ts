import { type CreateTableBuilder, type Kysely, sql } from "kysely";
import { createReplicaTables } from "./postgres/schema.ts";

export type Dialect = "sqlite" | "postgres";
type TableBuilder = CreateTableBuilder<string, string>;

interface Target {
  readonly db: Kysely<unknown>;
  readonly dialect: Dialect;
}

export async function createInitialTables(target: Target): Promise<void> {
  const { db, dialect } = target;
  const tables = initialTables(target);
  for (const table of tables) await table.execute();
  for (const [table, ...columns] of INITIAL_INDEXES) {
    await db.schema
      .createIndex([table, ...columns].join("_"))
      .on(table)
      .columns(columns)
      .ifNotExists()
      .execute();
  }
  const byTurn = db.schema.createIndex("events_turnId_id").on("events").columns(["turnId", "id"]);
  await byTurn.where(sql<boolean>`type not in ('text_delta', 'reasoning_delta')`).ifNotExists().execute();
  const byOriginal = db.schema.createIndex("turns_copyOf").on("turns").column("copyOf");
  await byOriginal.where("copyOf", "is not", null).ifNotExists().execute();
  const names = tables.map((table) => table.toOperationNode().table.table.identifier.name);
  if (dialect === "postgres") await createReplicaTables(db, names);
}

function initialTables(target: Target): TableBuilder[] {
  return [
    resourceTable(target, "workspaces").$call(
      texts({ required: ["spec"], optional: ["volume", "removedAt", "expiresAt"] }),
    ),
    resourceTable(target, "credentials")
      .$call(
        texts({
          required: ["kind", "status"],
          optional: ["secret", "inlineFor", "runtime", "settings", "signIn", "login", "exposure"],
        }),
      )
      .$call(integer("revision")),
    resourceTable(target, "agents")
      .$call(parent("workspaceId", "workspaces"))
      .$call(texts({ required: ["runtime", "config", "settings"], optional: ["credentialId", "mcpServers"] })),
    resourceTable(target, "threads")
      .$call(parent("agentId", "agents"))
      .$call(texts({ required: ["settings", "state", "grants"], optional: ["goal", "activeTurnId", "forkedFrom"] }))
      .$call(integer("lastEventId")),
    rowTable(target, "turns")
      .$call(parent("threadId", "threads"))
      .$call(
        texts({
          required: ["agentId", "kind", "status", "request"],
          optional: ["owner", "suspension", "outcome", "forkPoint", "copyOf", "endedAt"],
        }),
      )
      .$call(integer("afterEventId"))
      .addColumn("endEventId", "bigint"),
    rowTable(target, "steers")
      .$call(parent("turnId", "turns"))
      .$call(texts({ required: ["status", "request", "ifReturned"], optional: ["queuedTurnId"] })),
    rowTable(target, "decisions")
      .$call(parent("turnId", "turns"))
      .$call(
        texts({
          required: ["threadId", "agentId", "status", "request", "expiresAt"],
          optional: ["owner", "resolution", "sealedAnswers"],
        }),
      ),
    rowTable(target, "idempotency").$call(texts({ required: ["inputDigest"], optional: ["reply"] })),
    rowTable(target, "tokens").$call(
      texts({ required: ["digest", "expiresAt"], optional: ["owner", "agentId", "threadId", "actor"] }),
    ),
    resourceTable(target, "webhooks")
      .$call(texts({ required: ["url", "status", "secret"], optional: ["types"] }))
      .$call(integer("sentUpTo")),
    rowTable(target, "checkpoints")
      .$call(parent("workspaceId", "workspaces"))
      .$call(texts({ required: ["snapshot"] })),
    rowTable(target, "diffs")
      .$call(texts({ required: ["workspaceId"], optional: ["changes", "patch", "error"] }))
      .addColumn("turnId", "text", (column) => column.references("turns.id").onDelete("cascade")),
    rowTable(target, "resends")
      .$call(parent("webhookId", "webhooks"))
      .$call(texts({ required: ["error"], optional: ["dueAt"] }))
      .$call(integer("entryId", "attempts")),
    sequencedTable(target, "usage")
      .$call(texts({ required: ["owner", "day", "agentId"] }))
      .$call(
        integer("turns", "inputTokens", "outputTokens", "cachedInputTokens", "cacheWriteTokens", "reasoningTokens"),
      )
      .addColumn("costUsd", "double precision", (column) => column.notNull())
      .addUniqueConstraint("usage_owner_day_agentId", ["owner", "day", "agentId"]),
    sequencedTable(target, "events")
      .$call(parent("threadId", "threads"))
      .$call(integer("id"))
      .$call(texts({ required: ["turnId", "type", "at", "data"] }))
      .addUniqueConstraint("events_threadId_id", ["threadId", "id"]),
  ];
}

const INITIAL_INDEXES: readonly [table: string, ...columns: string[]][] = [
  ["workspaces", "owner", "seq"],
  ["credentials", "owner", "seq"],
  ["agents", "owner", "seq"],
  ["agents", "workspaceId", "seq"],
  ["agents", "credentialId"],
  ["threads", "owner", "seq"],
  ["threads", "agentId", "seq"],
  ["turns", "threadId", "seq"],
  ["turns", "threadId", "status", "seq"],
  ["turns", "threadId", "endEventId"],
  ["turns", "status", "owner"],
  ["steers", "turnId", "seq"],
  ["decisions", "status", "seq"],
  ["decisions", "owner", "seq"],
  ["decisions", "agentId", "seq"],
  ["decisions", "threadId", "seq"],
  ["decisions", "turnId", "seq"],
  ["idempotency", "createdAt"],
  ["tokens", "expiresAt"],
  ["workspaces", "removedAt", "expiresAt"],
  ["checkpoints", "workspaceId", "seq"],
  ["diffs", "turnId"],
  ["resends", "webhookId", "dueAt", "updatedAt"],
  ["resends", "webhookId", "seq"],
  ["usage", "agentId", "day"],
];

function sequencedTable({ db, dialect }: Target, name: string): TableBuilder {
  const table = db.schema.createTable(name).ifNotExists();
  return dialect === "sqlite"
    ? table.addColumn("seq", "integer", (column) => column.primaryKey().autoIncrement())
    : table.addColumn("seq", "bigint", (column) => column.primaryKey().generatedByDefaultAsIdentity());
}

function rowTable(target: Target, name: string): TableBuilder {
  return sequencedTable(target, name)
    .addColumn("id", "text", (column) => column.notNull().unique())
    .$call(texts({ required: ["createdAt", "updatedAt"] }));
}

function resourceTable(target: Target, name: string): TableBuilder {
  return rowTable(target, name)
    .addColumn("externalId", "text", (column) => column.unique())
    .$call(texts({ required: ["metadata"], optional: ["owner"] }));
}

type Columns = (table: TableBuilder) => TableBuilder;

function texts({ required, optional = [] }: { required: string[]; optional?: string[] }): Columns {
  return (table) =>
    [...required, ...optional].reduce(
      (built, name) => built.addColumn(name, "text", (column) => (required.includes(name) ? column.notNull() : column)),
      table,
    );
}

function integer(...names: string[]): Columns {
  return (table) => names.reduce((built, name) => built.addColumn(name, "bigint", (column) => column.notNull()), table);
}

function parent(name: string, parentTable: string): Columns {
  return (table) =>
    table.addColumn(name, "text", (column) => column.notNull().references(`${parentTable}.id`).onDelete("cascade"));
}
