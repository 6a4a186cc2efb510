import { type RawBuilder, sql } from "kysely";
import type { Leased, Leases, Membership, Replica } from "../shared.ts";
import type { Database } from "../table.ts";

const ORPHANS_AT_ONCE = 50;

export interface JoinOptions extends Pick<Membership, "id" | "localAddress"> {
  readonly volume: string;
  readonly leaseMs: number;
}

/** All times are the database's, so the replicas' clocks need not agree. */
export async function join(db: Database, { id, localAddress, volume, leaseMs }: JoinOptions): Promise<Membership> {
  const expiry = sql`clock_timestamp() + ${leaseMs} * interval '1 ms'`;
  await sql`insert into replicas (id, volume, "expiresAt") values (${id}, ${volume}, ${expiry})`.execute(db);
  return {
    id,
    localAddress,
    announce: async (changes) => void (await db.updateTable("replicas").set(changes).where("id", "=", id).execute()),
    renew: async () => exists(db, sql`update replicas set "expiresAt" = ${expiry} where id = ${id} returning id`),
    async survivors(): Promise<Replica[]> {
      const { rows } = await sql<Replica & { isOverdue: boolean }>`
        select id, volume, contact, "isDraining", "expiresAt" < now() as "isOverdue" from replicas`.execute(db);
      const others = rows.filter((replica) => replica.id !== id);
      for (const overdue of others.filter(({ isOverdue }) => isOverdue)) await expel(db, overdue.id);
      return others.filter(({ isOverdue }) => !isOverdue);
    },
    leave: () => remove(db, sql`id = ${id}`),
  };
}

export function leasesOf(db: Database, replicaId: string): Leases {
  return {
    async holderOf(id): Promise<string | undefined> {
      const { rows } = await sql<{ holder: string | null }>`select holder from leases where id = ${id}`.execute(db);
      return rows[0]?.holder ?? undefined;
    },
    take: (id) =>
      exists(
        db,
        sql`insert into leases (id, holder) values (${id}, ${replicaId})
          on conflict (id) do update set holder = excluded.holder, "needsFiles" = false
          where leases.holder is null or leases.holder = excluded.holder returning id`,
      ),
    async release(id, left): Promise<void> {
      const change =
        left === "work" ? sql`update leases set holder = null, "needsFiles" = true` : sql`delete from leases`;
      await sql`${change} where id = ${id} and holder = ${replicaId}`.execute(db);
    },
    async orphans(volume): Promise<Leased[]> {
      const { rows } = await sql<{ id: string; volume: string | null }>`
        select id, volume from leases left join workspaces using (id)
        where holder is null and (not "needsFiles" or coalesce(volume, ${volume}) = ${volume})
        order by random() limit ${ORPHANS_AT_ONCE}`.execute(db);
      return rows.map((row) => ({ id: row.id, volume: row.volume ?? undefined }));
    },
  };
}

/** Its connections are ended first: a frozen process keeps its locks. */
async function expel(db: Database, id: string): Promise<void> {
  await sql`select pg_terminate_backend(pid) from pg_stat_activity
    where application_name = ${id} and usename = session_user`.execute(db);
  await remove(db, sql`id = ${id} and "expiresAt" < now()`);
}

/** Also frees the idempotency keys of the requests that it never answered. */
async function remove(db: Database, which: RawBuilder<unknown>): Promise<void> {
  await db.transaction().execute(async (tx) => {
    // These writes are in the database's own name, since a replica that leaves is removed before they are done.
    await sql`set local drover.replica = ''`.execute(tx);
    await sql`with gone as (delete from replicas where ${which} returning id)
      delete from idempotency where reply is null and replica in (select id from gone)`.execute(tx);
  });
}

async function exists(db: Database, query: RawBuilder<unknown>): Promise<boolean> {
  return (await query.execute(db)).rows.length > 0;
}
