import { type Kysely, sql } from "kysely";

/** The SQLSTATE of a write by a replica that has been expelled. */
export const FENCED = "DR001";

/** What only replicas need. Part of the first migration. */
export async function createReplicaTables(db: Kysely<unknown>, fencedTables: readonly string[]): Promise<void> {
  await sql`
    create table replicas (
      id text primary key,
      volume text not null,
      contact text,
      "isDraining" boolean not null default false,
      "expiresAt" timestamptz not null
    );
    create table leases (
      id text primary key,
      holder text references replicas on delete set null,
      "needsFiles" boolean not null default false
    );
    create index leases_holder on leases (holder);
    create table commits (
      replica text references replicas on delete cascade,
      slot integer,
      mark integer not null,
      primary key (replica, slot)
    );
    alter table idempotency add replica text default current_setting('drover.replica', true);

    -- The lock makes an expulsion wait for the writes that got through, so none can land after it.
    create function refuse_expelled() returns trigger language plpgsql as $$
    begin
      if current_setting('drover.replica', true) <> '' then
        perform from replicas where id = current_setting('drover.replica') for key share;
        if not found then raise 'this replica has lost its lease' using errcode = ${sql.lit(FENCED)}; end if;
      end if;
      return null;
    end $$`.execute(db);
  for (const table of fencedTables) {
    await sql`create trigger fence before insert or update or delete on ${sql.table(table)}
      for each statement execute function refuse_expelled()`.execute(db);
  }
}
