import { join } from "node:path";
import fc from "fast-check";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectSqlite, openSqlite } from "../../src/store/sqlite/index.ts";
import { scratchDir } from "../support/drover.ts";
import { POSTGRES_URL, scratchDatabase } from "../support/postgres.ts";
import { addTurn, replica, say } from "./support.ts";

const sqlite = async () => {
  const store = await openSqlite(join(await scratchDir(), "db"));
  onTestFinished(() => store.close());
  return store;
};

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
