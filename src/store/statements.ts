import { isDeepStrictEqual } from "node:util";
import type { Compilable, CompiledQuery } from "kysely";
import type { Database, RawRow } from "./table.ts";

/** A list of each length has a shape of its own. */
const MAX_SHAPES = 500;

/** A way to the database, outside any transaction or inside one. */
export interface Connection {
  readonly db: Database;
  execute(query: CompiledQuery): Promise<RawRow[]>;
}

export interface Statement {
  /** Everything that decides the SQL. */
  readonly shape: string;
  /** The values in it, in the order in which the SQL has them. */
  readonly values: readonly unknown[];
  build(): Compilable;
}

export type RunStatement = (statement: Statement) => Promise<RawRow[]>;

/** Builds the SQL of each shape once. For the queries on a turn's path, building costs more than running. */
export class Statements {
  readonly #compiled = new Map<string, CompiledQuery>();

  async run(connection: Connection, statement: Statement): Promise<RawRow[]> {
    const compiled = this.#compiled.get(statement.shape) ?? this.#compile(statement);
    return connection.execute({ ...compiled, parameters: statement.values });
  }

  #compile({ shape, values, build }: Statement): CompiledQuery {
    const compiled = build().compile();
    if (!isDeepStrictEqual(compiled.parameters, values)) throw new Error(`The values of "${shape}" are out of order.`);
    if (this.#compiled.size >= MAX_SHAPES) this.#compiled.clear();
    this.#compiled.set(shape, { ...compiled, parameters: [] });
    return compiled;
  }
}
