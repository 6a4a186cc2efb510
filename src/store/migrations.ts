import { type CreateTableBuilder, type Kysely, type Migration, Migrator } from "kysely";
import { DroverError } from "../port/errors.ts";

type Db = Kysely<unknown>;
type TableBuilder = CreateTableBuilder<string, string>;

/** Applied in the order of their names. One that was released never changes. */
const MIGRATIONS: Record<string, Migration> = {
  "001-initial": { up: createInitialTables },
};

export async function migrate(db: Db): Promise<void> {
  const migrator = new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } });
  const { error } = await migrator.migrateToLatest();
  if (!error) return;
  const isNewer = error instanceof Error && error.message.startsWith("corrupted migrations");
  if (!isNewer) throw error;
  throw new DroverError("invalid_config", "This data was written by a newer Drover. Upgrade to open it.", {
    cause: error,
  });
}

async function createInitialTables(db: Db): Promise<void> {
  await db.transaction().execute(async (tx) => {
    for (const table of initialTables(tx)) await table.execute();
    for (const [table, ...columns] of INITIAL_INDEXES) {
      await tx.schema
        .createIndex([table, ...columns].join("_"))
        .on(table)
        .columns(columns)
        .ifNotExists()
        .execute();
    }
  });
}

function initialTables(db: Db): TableBuilder[] {
  return [
    resourceTable(db, "workspaces").$call(texts({ required: ["spec"], optional: ["removedAt"] })),
    resourceTable(db, "credentials")
      .$call(
        texts({
          required: ["kind", "status"],
          optional: ["secret", "inlineFor", "runtime", "settings", "signIn", "login", "exposure"],
        }),
      )
      .$call(integer("revision")),
    resourceTable(db, "agents")
      .$call(parent("workspaceId", "workspaces"))
      .$call(texts({ required: ["runtime", "config", "settings"], optional: ["credentialId", "mcpServers"] })),
    resourceTable(db, "threads")
      .$call(parent("agentId", "agents"))
      .$call(texts({ required: ["settings", "state", "grants"], optional: ["goal", "activeTurnId", "forkedFrom"] }))
      .$call(integer("lastEventId")),
    rowTable(db, "turns")
      .$call(parent("threadId", "threads"))
      .$call(
        texts({
          required: ["agentId", "kind", "status", "request"],
          optional: ["owner", "suspension", "outcome", "forkPoint", "copyOf", "endedAt"],
        }),
      )
      .$call(integer("afterEventId"))
      .addColumn("endEventId", "integer"),
    rowTable(db, "steers")
      .$call(parent("turnId", "turns"))
      .$call(texts({ required: ["status", "request", "ifReturned"], optional: ["queuedTurnId"] })),
    rowTable(db, "decisions")
      .$call(parent("turnId", "turns"))
      .$call(
        texts({
          required: ["threadId", "agentId", "status", "request", "expiresAt"],
          optional: ["owner", "resolution", "sealedAnswers"],
        }),
      ),
    rowTable(db, "idempotency").$call(texts({ required: ["inputDigest"], optional: ["reply"] })),
    rowTable(db, "tokens").$call(
      texts({ required: ["digest", "expiresAt"], optional: ["owner", "agentId", "threadId", "actor"] }),
    ),
    sequencedTable(db, "events")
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
  ["turns", "status", "seq"],
  ["steers", "turnId", "seq"],
  ["decisions", "status", "seq"],
  ["decisions", "threadId", "seq"],
  ["decisions", "turnId", "seq"],
  ["idempotency", "createdAt"],
  ["tokens", "expiresAt"],
  ["events", "turnId", "id"],
];

function sequencedTable(db: Db, name: string): TableBuilder {
  return db.schema
    .createTable(name)
    .ifNotExists()
    .addColumn("seq", "integer", (column) => column.primaryKey().autoIncrement());
}

function rowTable(db: Db, name: string): TableBuilder {
  return sequencedTable(db, name)
    .addColumn("id", "text", (column) => column.notNull().unique())
    .$call(texts({ required: ["createdAt", "updatedAt"] }));
}

function resourceTable(db: Db, name: string): TableBuilder {
  return rowTable(db, name)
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

function integer(name: string): Columns {
  return (table) => table.addColumn(name, "integer", (column) => column.notNull());
}

function parent(name: string, parentTable: string): Columns {
  return (table) =>
    table.addColumn(name, "text", (column) => column.notNull().references(`${parentTable}.id`).onDelete("cascade"));
}
