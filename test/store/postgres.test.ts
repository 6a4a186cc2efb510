import { once } from "node:events";
import { connect, createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { deferred } from "../../src/driver.ts";
import { Idempotency } from "../../src/host/idempotency.ts";
import { Wakeups } from "../../src/host/wakeups.ts";
import { Vault } from "../../src/store/vault.ts";
import { POSTGRES_URL, query, scratchDatabase } from "../support/postgres.ts";
import { addTurn, replica, say } from "./support.ts";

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
