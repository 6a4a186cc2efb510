import { type Expression, type ExpressionBuilder, type Kysely, type RawBuilder, type SqlBool, sql } from "kysely";
import { DroverError, messageOf } from "../port/errors.ts";
import type { Page, Patch } from "../resources/common.ts";
import { bytesIn, readPage } from "./pages.ts";
import type { RunStatement, Statement } from "./statements.ts";
import { JSON_COLUMNS, type Row, type Tables } from "./tables.ts";

export type RawRow = Record<string, unknown>;
export type RawTables = Record<string, RawRow>;
/** `Table` and `EventTable` put the types on what goes in and out. */
export type Database = Kysely<RawTables>;

/** All must hold. A field that is `undefined` is no condition; `null` means absent; a list means any of these. */
export type Filter<Of> = {
  [Key in keyof Of]?: Of[Key] | null | readonly Of[Key][] | { readonly below: Of[Key] };
};

export type NewRow<Of extends Row> = Omit<Of, "seq" | "createdAt" | "updatedAt"> & { createdAt?: string };

export interface PageRequest {
  readonly limit: number;
  readonly order: "asc" | "desc";
  readonly cursor?: string;
}

export interface Ordering<Of> {
  readonly by?: keyof Of & string;
  readonly order?: "asc" | "desc";
  readonly limit?: number;
}

/** The queries that every table shares. */
export class Table<Of extends Row> {
  readonly #db: Database;
  readonly #run: RunStatement;
  readonly #name: string;
  readonly #jsonColumns: readonly string[];

  constructor(db: Database, run: RunStatement, name: keyof Tables) {
    this.#db = db;
    this.#run = run;
    this.#name = name;
    this.#jsonColumns = JSON_COLUMNS[name];
  }

  async find(id: string): Promise<Of | undefined> {
    const [raw] = await this.#run({
      shape: `find ${this.#name}`,
      values: [id],
      build: () => this.#db.selectFrom(this.#name).selectAll().where("id", "=", id),
    });
    return raw && this.#decode(raw);
  }

  async get(id: string): Promise<Of> {
    return (await this.find(id)) ?? this.missing(id);
  }

  missing(id: string): never {
    throw new DroverError("not_found", `There is no ${this.#noun} "${id}".`);
  }

  async all(filter: Filter<Of>, { by = "seq", order = "asc", limit }: Ordering<Of> = {}): Promise<Of[]> {
    const conditions = conditionsOf(filter);
    const rows = await this.#run({
      shape: `all ${this.#name} ${conditions.map(shapeOf)} ${by} ${order} ${limit === undefined}`,
      values: [...operandsOf(conditions), ...(limit === undefined ? [] : [limit])],
      build: () => {
        const query = this.#db.selectFrom(this.#name).selectAll().where(matching(filter)).orderBy<string>(by, order);
        return limit === undefined ? query : query.limit(limit);
      },
    });
    return rows.map((raw) => this.#decode(raw));
  }

  async first(filter: Filter<Of>, ordering?: Ordering<Of>): Promise<Of | undefined> {
    const [row] = await this.all(filter, { ...ordering, limit: 1 });
    return row;
  }

  /** One column of each row, for where the rows may be too many or too large to hold. */
  async column<Name extends keyof Of & string>(
    name: Name,
    filter: Filter<Of>,
    { by = "seq", order = "asc", limit }: Ordering<Of> = {},
  ): Promise<Of[Name][]> {
    const query = this.#db
      .selectFrom(this.#name)
      .select<string>(name)
      .where(matching(filter))
      .orderBy<string>(by, order);
    const rows: RawRow[] = await (limit === undefined ? query : query.limit(limit)).execute();
    return rows.map((raw) => this.#decode(raw)[name]);
  }

  /** With `distinct`, counts that column's different values. */
  count(filter: Filter<Of>, { distinct }: { readonly distinct?: keyof Of & string } = {}): Promise<number> {
    return this.#total(distinct ? sql`count(distinct ${sql.ref(distinct)})` : sql`count(*)`, filter);
  }

  /** What the rows' JSON weighs. */
  bytes(filter: Filter<Of>): Promise<number> {
    return this.#total(sql`coalesce(sum(${bytesIn(this.#jsonColumns)}), 0)`, filter);
  }

  /** A page of large rows has fewer than `limit`. */
  async page<Item>(query: Filter<Of> & PageRequest, present: (row: Of) => Item): Promise<Page<Item>> {
    const { limit, order, cursor, ...filter } = query;
    let select = this.#db.selectFrom(this.#name).selectAll().where(matching(filter));
    if (cursor) select = select.where("seq", order === "asc" ? ">" : "<", Number(cursor));
    const { rows, hasMore } = await readPage(select.orderBy("seq", order), { limit, heavy: this.#jsonColumns });
    const items = rows.map((raw) => present(this.#decode(raw)));
    const last = hasMore && rows.at(-1);
    return last ? { items, nextCursor: String(last.seq) } : { items };
  }

  async insert(row: NewRow<Of>): Promise<Of> {
    const now = new Date().toISOString();
    const whole = { createdAt: now, updatedAt: now, ...row };
    const columns = this.#encode(whole);
    const [raw] = await this.#write({
      shape: `insert ${this.#name} ${Object.keys(columns)}`,
      values: Object.values(columns),
      build: () => this.#db.insertInto(this.#name).values(columns).returning("seq"),
    });
    return { ...whole, seq: raw?.seq } as Of;
  }

  /** Compare-and-set: changes the row only if it still meets `expected`, and otherwise returns nothing. */
  async update(id: string, changes: Patch<Of>, expected: Filter<Of> = {}): Promise<Of | undefined> {
    const columns = this.#encode({ ...changes, updatedAt: new Date().toISOString() });
    const filter = { ...expected, id };
    const conditions = conditionsOf(filter);
    const [raw] = await this.#write({
      shape: `update ${this.#name} ${Object.keys(columns)} ${conditions.map(shapeOf)}`,
      values: [...Object.values(columns), ...operandsOf(conditions)],
      build: () => this.#db.updateTable(this.#name).set(columns).where(matching(filter)).returningAll(),
    });
    return raw && this.#decode(raw);
  }

  /** Reads a row and holds it until the transaction ends, for a change that depends on what it says. */
  async lock(id: string): Promise<Of> {
    return (await this.update(id, {})) ?? this.missing(id);
  }

  async delete(filter: Filter<Of>): Promise<void> {
    await this.#db.deleteFrom(this.#name).where(matching(filter)).execute();
  }

  get #noun(): string {
    return this.#name.replace(/s$/, "");
  }

  async #total(aggregate: RawBuilder<unknown>, filter: Filter<Of>): Promise<number> {
    const query = this.#db.selectFrom(this.#name).select(aggregate.as("total")).where(matching(filter));
    return Number((await query.executeTakeFirstOrThrow()).total);
  }

  #write(statement: Statement): Promise<RawRow[]> {
    return this.#run(statement).catch((error: unknown) => this.#explain(error));
  }

  #encode(row: object): RawRow {
    const raw: RawRow = {};
    for (const [column, value] of Object.entries(row)) {
      if (value === undefined) continue;
      raw[column] = value !== null && this.#jsonColumns.includes(column) ? JSON.stringify(value) : value;
    }
    return raw;
  }

  #decode(raw: RawRow): Of {
    const row: RawRow = {};
    for (const [column, value] of Object.entries(raw)) {
      if (value !== null) row[column] = this.#jsonColumns.includes(column) ? JSON.parse(String(value)) : value;
    }
    return row as Of;
  }

  #explain(error: unknown): never {
    // By code, because PostgreSQL words its errors in the server's language.
    const { code } = Object(error);
    if (code === "23503" || code === "SQLITE_CONSTRAINT_FOREIGNKEY")
      throw new DroverError("not_found", `What the ${this.#noun} belongs to has been deleted.`, { cause: error });
    if (code !== "23505" && code !== "SQLITE_CONSTRAINT_UNIQUE") throw error;
    const column = messageOf(error).includes("externalId") ? "externalId" : "id";
    throw new DroverError("conflict", `Another ${this.#noun} has that ${column}.`, { cause: error });
  }
}

interface Condition {
  readonly column: string;
  readonly operator: "is" | "in" | "<" | "=";
  readonly operand: unknown;
}

function conditionsOf(filter: object): Condition[] {
  return Object.entries(filter).flatMap(([column, wanted]): Condition | [] => {
    if (wanted === undefined) return [];
    if (wanted === null) return { column, operator: "is", operand: null };
    if (Array.isArray(wanted)) return { column, operator: "in", operand: wanted };
    return typeof wanted === "object"
      ? { column, operator: "<", operand: wanted.below }
      : { column, operator: "=", operand: wanted };
  });
}

function operandsOf(conditions: readonly Condition[]): unknown[] {
  return conditions.flatMap(({ operand }) => operand ?? []);
}

function shapeOf({ column, operator, operand }: Condition): string {
  return `${column} ${operator} ${Array.isArray(operand) ? operand.length : ""}`;
}

function matching(filter: object): (eb: ExpressionBuilder<RawTables, string>) => Expression<SqlBool> {
  return (eb) =>
    eb.and(
      conditionsOf(filter).map(({ column, operator, operand }) =>
        Array.isArray(operand) && operand.length === 0 ? eb.or([]) : eb(column, operator, operand),
      ),
    );
}
