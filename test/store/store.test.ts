import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import fc from "fast-check";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { deferred } from "../../src/driver.ts";
import { Idempotency } from "../../src/host/idempotency.ts";
import { Wakeups } from "../../src/host/wakeups.ts";
import { openPostgres } from "../../src/store/postgres/index.ts";
import { connectSqlite, openSqlite } from "../../src/store/sqlite/index.ts";
import { Vault } from "../../src/store/vault.ts";
import { scratchDir } from "../support/drover.ts";
import { POSTGRES_URL, query, scratchDatabase } from "../support/postgres.ts";

const replica = async (url, replicaId = "one", leaseMs = 60_000) => {
  const store = await openPostgres({ url, replicaId, leaseMs, volume: "v" });
  onTestFinished(() => store.close());
  return store;
};
const sqlite = async () => {
  const store = await openSqlite(join(await scratchDir(), "db"));
  onTestFinished(() => store.close());
  return store;
};
const say = (delta) => [{ type: "text_delta", delta }];

async function addTurn(store, name = "a", owner?) {
  await store.workspaces.insert({ id: `w${name}`, metadata: {}, spec: {} });
  await store.agents.insert({
    id: name,
    workspaceId: `w${name}`,
    runtime: "r",
    metadata: {},
    config: {},
    settings: {},
  });
  const thread = { agentId: name, metadata: {}, settings: {}, state: {}, grants: [], lastEventId: 0 };
  await store.threads.insert({ id: name, ...thread });
  const turn = {
    threadId: name,
    agentId: name,
    owner,
    kind: "prompt",
    status: "running",
    request: {},
    afterEventId: 0,
  };
  await store.turns.insert({ id: name, ...turn });
  return { threadId: name, turnId: name };
}

describe.for([
  ["SQLite", sqlite],
  ["PostgreSQL", POSTGRES_URL && (async () => replica(await scratchDatabase()))],
])("%s", ([, open]) => {
  const check = test.runIf(open);

  check("a page of events, or of the feed, ends early when they are large", async () => {
    const store = await open();
    const place = await addTurn(store);
    const sizes = [1, 3 * 2 ** 20, 1, 5 * 2 ** 20, 1];
    await store.transaction((tx) =>
      tx.events.append(
        place,
        sizes.flatMap((size) => say("x".repeat(size))),
      ),
    );
    expect(await Promise.all(["a", "none"].map((id) => store.turns.bytes({ id })))).toEqual(["{}".length, 0]);
    const end = await store.feed.end();
    const [events, feed] = [[], []];
    for (const after of [0, 3, 4]) {
      events.push((await store.events.after("a", after, 256)).map(({ delta }) => delta.length));
      const { entries, cursor } = await store.feed.page({ after, end });
      feed.push([entries.length, cursor]);
    }
    expect(events).toEqual([sizes.slice(0, 3), [sizes[3]], [1]]);
    expect(feed).toEqual([
      [3, 3],
      [1, 4],
      [1, 5],
    ]);
  });

  check("any text is stored unchanged", async () => {
    const store = await open();
    const place = await addTurn(store);
    const units = fc.array(fc.integer({ min: 0, max: 0xffff })).map((codes) => String.fromCharCode(...codes));
    const examples = [["\0"], ["\ud800"], ["\\u0000"], ["'; drop table events; --"], ["😀\u2028\r\n"]];
    const property = fc.asyncProperty(units, async (text) => {
      const [{ id }] = await store.transaction((tx) => tx.events.append(place, say(text)));
      await store.turns.update("a", { request: { prompt: text } });
      expect((await store.events.after("a", id - 1, 1))[0].delta).toBe(text);
      expect((await store.turns.get("a")).request.prompt).toBe(text);
    });
    await fc.assert(property, { seed: 1, numRuns: 30, examples });
  });

  check("of racing changes one wins, and racing appends leave no gap", async () => {
    const store = await open();
    const place = await addTurn(store);
    const twenty = (work) => Promise.all(Array.from({ length: 20 }, (_, index) => work(String(index))));
    const won = await twenty((id) => store.threads.update("a", { activeTurnId: id }, { activeTurnId: null }));
    expect(won.filter(Boolean)).toHaveLength(1);
    await twenty((text) => store.transaction((tx) => tx.events.append(place, say(text))));
    expect((await store.events.after("a", 0, 100)).map(({ id }) => id)).toEqual(
      await twenty((index) => Number(index) + 1),
    );
  });

  check("a turn's events are its own from its start on, the late ones too", async () => {
    const store = await open();
    const own = await addTurn(store);
    const other = { ...own, turnId: "b" };
    const only = (type) => [{ type }];
    const appends = [
      [other, only("agent_start")],
      [own, [...only("agent_start"), ...say("one")]],
      [other, say("not its own")],
      [own, [...say("two"), ...only("agent_end")]],
      [other, say("nor this")],
      [own, only("tool_call_late_result")],
    ];
    for (const [place, events] of appends) await store.transaction((tx) => tx.events.append(place, events));
    for (const endEventId of [undefined, 6]) {
      const events = await store.events.ofTurn({ id: "a", threadId: "a", endEventId });
      expect(events.map(({ id }) => id)).toEqual([2, 3, 5, 6, 8]);
    }
    expect(await store.events.ofTurn({ id: "queued", threadId: "a" })).toEqual([]);
  });

  check("a transaction that throws leaves nothing, and a deleted thread takes its rows along", async () => {
    const store = await open();
    const place = await addTurn(store);
    const failing = store.transaction((tx) => tx.events.append(place, say("x")).then(() => tx.turns.get("none")));
    await expect(failing).rejects.toMatchObject({ code: "not_found" });
    expect(await store.threads.get("a")).toMatchObject({ lastEventId: 0 });
    await store.transaction((tx) => tx.events.append(place, say("y")));
    await store.threads.delete({ id: "a" });
    expect([await store.turns.count({}), await store.events.after("a", 0, 100)]).toEqual([0, []]);
    const orphan = { id: "s", turnId: "a", status: "queued", request: {}, ifReturned: "report" };
    await expect(store.steers.insert(orphan)).rejects.toMatchObject({ code: "not_found" });
  });

  check("pages cover every row once, and a taken externalId is a conflict", async () => {
    const { workspaces } = await open();
    for (const id of "abcde") await workspaces.insert({ id, externalId: id, metadata: {}, spec: {} });
    const first = await workspaces.page({ limit: 3, order: "desc" }, ({ id }) => id);
    const second = await workspaces.page({ limit: 3, order: "desc", cursor: first.nextCursor }, ({ id }) => id);
    expect([first.items, second]).toEqual([["e", "d", "c"], { items: ["b", "a"] }]);
    await expect(workspaces.update("a", { externalId: "b" })).rejects.toThrow("Another workspace has that externalId.");
  });

  check("usage is summed past 32 bits", async () => {
    const { usage } = await open();
    for (const owner of ["ann", "ann", undefined])
      await usage.addTurn({ owner, agentId: "a" }, { inputTokens: 2 ** 31, outputTokens: 1, costUsd: 0.25 });
    expect(await usage.totals({ by: "owner" })).toMatchObject([
      { turns: 1 },
      { owner: "ann", turns: 2, inputTokens: 2 ** 32, costUsd: 0.5 },
    ]);
    expect(await usage.totals({ until: "2000-01-01" })).toMatchObject([{ turns: 0, inputTokens: 0 }]);
  });
});

test("a SQLite file that cannot grow is unavailable, in a transaction too", async () => {
  const { db, transaction, close } = await connectSqlite(join(await scratchDir(), "db"));
  onTestFinished(close);
  await sql`pragma max_page_count = 1`.execute(db);
  const row = { id: "a", createdAt: "", updatedAt: "", inputDigest: "x".repeat(100_000) };
  const write = (on) => on.insertInto("idempotency").values(row).execute();
  await expect(write(db)).rejects.toMatchObject({ code: "store_unavailable" });
  await expect(transaction((tx) => write(tx.db))).rejects.toMatchObject({ code: "store_unavailable" });
});

describe.runIf(POSTGRES_URL)("PostgreSQL alone", () => {
  test("any number of locks take one connection, keep other replicas out, and outlive a lost one", async () => {
    const url = await scratchDatabase();
    const [one, two] = [await replica(url), await replica(url, "two")];
    const lockers = `from pg_stat_activity
      where datname = current_database() and application_name = 'one' and query like '%advisory%hashtext%'`;
    const [release, order] = [deferred(), []];
    const hold = (key) => one.amongReplicas(key, () => order.push(key) && release.promise);
    const held = Array.from({ length: 30 }, (_, index) => hold(`key ${index}`));
    await expect.poll(() => order.length).toBe(30);
    expect(await query(url, `select 1 ${lockers}`)).toHaveLength(1);

    const waiting = two.amongReplicas("key 7", async () => order.push("second"));
    await two.amongReplicas("another key", async () => order.push("free"));
    order.push("released");
    release.resolve();
    await Promise.all([...held, waiting]);
    expect(order.slice(30)).toEqual(["free", "released", "second"]);

    await one.amongReplicas("cut", async () => {
      await query(url, `select pg_terminate_backend(pid) ${lockers}`);
      await expect.poll(() => one.amongReplicas("next", async () => "ran")).toBe("ran");
    });
    await expect.poll(() => query(url, `select 1 ${lockers}`)).toEqual([]);
  });

  test("the feed does not pass an event that is numbered and not yet committed", async () => {
    const store = await replica(await scratchDatabase());
    const [slow, fast] = [await addTurn(store, "slow"), await addTurn(store, "fast")];
    const [appended, commit] = [deferred(), deferred()];
    const open = store.transaction(async (tx) => {
      appended.resolve(await tx.events.append(slow, say("first")));
      await commit.promise;
    });
    await appended.promise;
    await store.transaction((tx) => tx.events.append(fast, say("second")));
    const page = store.feed.end().then((end) => store.feed.page({ after: 0, end }));
    for (let round = 0; round < 20; round += 1) await store.turns.count({});
    commit.resolve();
    await open;
    expect((await page).entries.map(({ event }) => event.delta)).toEqual(["first", "second"]);
  });

  test("an expelled replica's writes are refused, also in the transaction that it had open", async () => {
    const url = await scratchDatabase();
    const [old, next] = [await replica(url, "old"), await replica(url, "next")];
    const place = await addTurn(old);
    expect([await old.shared.leases.take("wa"), await next.shared.leases.take("wa")]).toEqual([true, false]);
    const [appended, wake] = [deferred(), deferred()];
    const frozen = old.transaction(async (tx) => {
      appended.resolve(await tx.events.append(place, say("late")));
      await wake.promise;
    });
    await appended.promise;
    await query(url, `update replicas set "expiresAt" = now() where id = 'old'`);
    expect(await next.shared.membership.survivors()).toEqual([]);
    expect(await next.shared.leases.take("wa")).toBe(true);

    wake.resolve();
    await expect(frozen).rejects.toThrow();
    await expect(old.threads.update("a", { state: { late: true } })).rejects.toThrow("lost its lease");
    expect(await old.shared.membership.renew()).toBe(false);
    expect(await next.threads.get("a")).toMatchObject({ lastEventId: 0, state: {} });
  });

  test("a replica renews its lease while all its other connections are taken", async () => {
    const store = await replica(await scratchDatabase(), "one", 2000);
    const renewed = deferred();
    const busy = Array.from({ length: 20 }, () => store.transaction(() => renewed.promise));
    renewed.resolve(store.shared.membership.renew());
    expect(await Promise.all(busy)).toEqual(Array(20).fill(true));
  });

  test("a commit whose reply is lost still counts, once", async () => {
    const url = new URL(await scratchDatabase());
    const relay = await startCuttingRelay(Number(url.port));
    url.port = String(relay.port);
    const store = await replica(url.href);
    const place = await addTurn(store);
    for (const when of ["after", "before"]) {
      relay.cutAtCommit(when);
      const appending = store.transaction((tx) => tx.events.append(place, say(when)));
      if (when === "after") expect(await appending).toMatchObject([{ id: 1 }]);
      else await expect(appending).rejects.toMatchObject({ code: "store_unavailable" });
    }
    expect((await store.events.after("a", 0, 100)).map(({ delta }) => delta)).toEqual(["after"]);
  });

  test("a request whose key could not be given its reply is answered, and so is its repeat", async () => {
    const url = await scratchDatabase();
    const keys = new Idempotency({ store: await replica(url), vault: new Vault("k"), wakeups: new Wakeups() });
    const request = { scope: [], key: "k", input: {} };
    await query(
      url,
      `create function refuse() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
      create trigger refuse before update on idempotency execute function refuse()`,
    );
    expect(await keys.once(request, async () => "first")).toBe("first");
    await query(url, "drop trigger refuse on idempotency");
    expect(await keys.once(request, async () => "second")).toBe("first");
  });

  test("a wrong URL or encoding is named at once, without the password", async () => {
    const missing = POSTGRES_URL.replace("drover@", "drover:hunter2@").replace(/postgres$/, "none");
    await expect(replica(missing)).rejects.toThrow(
      'Cannot open the PostgreSQL database: database "none" does not exist.',
    );
    await expect(replica("mysql://x")).rejects.toThrow("starts with postgres://");
    await query(POSTGRES_URL, "create database latin encoding 'LATIN1' template template0");
    onTestFinished(async () => void (await query(POSTGRES_URL, "drop database latin with (force)")));
    await expect(replica(new URL("latin", POSTGRES_URL).href)).rejects.toThrow("must be UTF8");
  });
});

/** Passes bytes on, and once breaks a connection just before or after the server gets a COMMIT. */
async function startCuttingRelay(serverPort) {
  let cut: string | undefined;
  const relay = createServer((client) => {
    const server = connect(serverPort, "127.0.0.1");
    for (const socket of [client, server])
      socket.on("error", () => {}).once("close", () => [client, server].map((each) => each.destroy()));
    server.pipe(client);
    client.on("data", (chunk) => {
      const when = chunk.includes("commit\0") ? cut : undefined;
      if (when) cut = undefined;
      if (when === "before") return client.destroy();
      if (when === "after")
        server
          .unpipe(client)
          .once("data", () => client.destroy())
          .resume();
      server.write(chunk);
    });
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  onTestFinished(() => void relay.close());
  return { port: relay.address().port, cutAtCommit: (when) => (cut = when) };
}
