import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { collect, firstEvent, scratchDir } from "../support/drover.ts";
import { startObedientModel } from "../support/obedient-model.ts";
import { POSTGRES_URL, query, scratchDatabase } from "../support/postgres.ts";
import { startPostgres } from "../support/postgres-server.ts";
import { descendantsOf, isAlive, MAIN, SERVICE_ENV, serve, TOKEN } from "../support/serve.ts";

const SOON = { timeout: 30_000, interval: 50 };

/** Three processes on one database and one data directory. The first owns a thread of a real CLI. */
async function startReplicas({ runtime = "codex", database = "", leaseSeconds = 10 } = {}) {
  const [url, data, directory] = [database || (await scratchDatabase()), await scratchDir(), await scratchDir()];
  const { agent: fields, release } = await startObedientModel(runtime);
  const args = ["--database", url, "--data", data, "--lease-seconds", `${leaseSeconds}`];
  const replicas = await Promise.all([serve(args), serve(args), serve(args)]);
  const agent = await replicas[0].drover.createAgent({ ...fields, workspace: { directory } });
  const { id } = await agent.createThread();
  const threads = await Promise.all(replicas.map(({ drover }) => drover.getThread(id)));
  return { url, replicas, threads, directory, release };
}

const isWhole = (events) => expect(events.map(({ id }) => id)).toEqual(events.map((_, index) => index + 1));
const endsOf = (events, turn) => events.filter(({ type, turnId }) => type === "agent_end" && turnId === turn.id);
async function eventsUntilEnd(thread, ends) {
  const events = [];
  for await (const event of thread.events())
    if (events.push(event) && events.filter(({ type }) => type === "agent_end").length === ends) break;
  return events;
}

describe.runIf(POSTGRES_URL)("three replicas and a real CLI", { timeout: 120_000 }, () => {
  test("a turn is started on one, streamed from a second and approved on a third; a kill loses nothing", async () => {
    const { replicas, threads, directory } = await startReplicas();
    const [owner, second, third] = replicas;
    const approved = await threads[0].prompt("RUN<echo yes | tee file>.");
    const streamed = await second.drover.getTurn(approved.id);
    await third.drover.decide((await firstEvent(streamed, "tool_approval_request")).decisionId, { approve: true });
    expect(await streamed.result()).toMatchObject({ status: "completed" });
    expect(await readFile(join(directory, "file"), "utf8")).toBe("yes\n");

    // A client behind a load balancer: on the owner until that is gone.
    const balanced = (url, init) => fetch(owner.child.signalCode ? url.replace(owner.url, third.url) : url, init);
    const client = connect({ url: owner.url, token: TOKEN, fetch: balanced });
    const followed = eventsUntilEnd(await client.getThread(threads[0].id), 3);
    const cut = await threads[1].prompt("The word is marzipan. HOLD");
    await firstEvent(cut, "text_delta");
    const agents = descendantsOf(owner.child.pid);
    await owner.stop();
    const killedAt = Date.now();
    expect(await cut.result()).toMatchObject({ status: "interrupted", text: "Begun. " });
    expect(Date.parse((await cut.read()).endedAt) - killedAt).toBeLessThan(15_000);
    expect(agents.filter(isAlive)).toEqual([]);

    const next = await (await threads[2].prompt("RECALL<marzipan>.")).result();
    expect(next).toMatchObject({ text: "I remember.", notices: [] });
    const events = await followed;
    isWhole(events);
    expect(endsOf(events, cut)).toHaveLength(1);
    expect(events).toEqual(await eventsUntilEnd(threads[1], 3));
  });

  test("an owner that is frozen past its lease has no agent left, corrupts nothing, and joins again", async () => {
    const { replicas, threads, release } = await startReplicas({ runtime: "claude-code", leaseSeconds: 6 });
    const { child, log } = replicas[0];
    const cut = await threads[1].prompt("The word is marzipan. HOLD");
    await firstEvent(cut, "text_delta");
    const agents = descendantsOf(child.pid);
    expect(agents.length).toBeGreaterThan(1);
    child.kill("SIGSTOP");
    release();
    expect(await cut.result()).toMatchObject({ status: "interrupted", text: "Begun. " });
    expect(agents.filter(isAlive)).toEqual([]);
    expect(await (await threads[2].prompt("RECALL<marzipan>.")).result()).toMatchObject({ text: "I remember." });
    const before = await eventsUntilEnd(threads[1], 2);

    child.kill("SIGCONT");
    await expect.poll(log, SOON).toContain("joined again");
    const last = await threads[0].prompt("Hi");
    expect(await last.result()).toMatchObject({ status: "completed" });
    const events = await eventsUntilEnd(threads[0], 3);
    isWhole(events);
    expect(events).toEqual([...before, ...(await collect(last))]);
  });

  test("a crash of PostgreSQL loses nothing that was acknowledged, be it short or longer than a lease", async () => {
    const postgres = await startPostgres({ durable: true });
    onTestFinished(() => postgres.close());
    const { replicas, threads, release } = await startReplicas({ database: postgres.url });
    const followed = eventsUntilEnd(threads[2], 4);
    const running = await threads[1].prompt("The word is marzipan. HOLD");
    await firstEvent(running, "text_delta");
    const queued = await threads[1].prompt("Hi", { whenBusy: "queue" });
    await postgres.crash();
    release();
    await postgres.start();
    expect(await running.result()).toMatchObject({ status: "completed", text: "Begun. Done." });
    expect(await queued.result()).toMatchObject({ status: "completed" });

    const asking = await threads[1].prompt("RUN<touch file>.");
    await firstEvent(asking, "tool_approval_request");
    const waiting = await threads[1].prompt("RECALL<marzipan>.", { whenBusy: "queue" });
    await postgres.crash();
    for (const { url } of replicas)
      await expect.poll(async () => (await fetch(`${url}/readyz`)).status, SOON).toBe(503);
    await expect.poll(() => descendantsOf(replicas[0].child.pid), SOON).toEqual([]);
    await postgres.start();
    expect(await asking.result()).toMatchObject({ status: "interrupted" });
    expect(await waiting.result()).toMatchObject({ text: "I remember." });
    isWhole(await followed);
  });
});

test.runIf(POSTGRES_URL)("one command moves a SQLite installation over, with what was running and queued", async () => {
  const [database, data] = [await scratchDatabase(), await scratchDir()];
  const move = () =>
    execa(process.execPath, [MAIN, "move-to-postgres", "--data", data, "--database", database], {
      env: SERVICE_ENV,
      extendEnv: false,
      reject: false,
    });
  const old = await serve(["--data", data]);
  const thread = await (await old.drover.createAgent((await startObedientModel()).agent)).createThread();
  const cut = await thread.prompt("The word is marzipan. \0 HOLD");
  await firstEvent(cut, "text_delta");
  const queued = await thread.prompt("RECALL<marzipan>.", { whenBusy: "queue" });
  expect((await move()).stderr).toContain("Another Drover is using");
  await old.stop();

  expect(await move()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("turns: 2") });
  expect((await move()).stderr).toContain("already has workspaces");
  const { drover } = await serve(["--data", data, "--database", database]);
  expect(await (await drover.getTurn(queued.id)).result()).toMatchObject({ text: "I remember." });
  expect(await (await drover.getTurn(cut.id)).read()).toMatchObject({
    status: "interrupted",
    prompt: expect.stringContaining("\0"),
  });
  expect(await query(database, "select count(*)::int from turns")).toEqual([{ count: 2 }]);
});
