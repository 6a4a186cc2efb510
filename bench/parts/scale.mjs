/** The same requests on a store of 100 threads and events, and on one of 100,000. */

import { join } from "node:path";
import { json } from "node:stream/consumers";
import { newId, openSqlite, SQLITE_FILE, unsavedThread } from "../../dist/bench.js";
import { openEvents, send, streamTurn } from "../lib/http.mjs";
import { interleaved, mapValues, timed, times } from "../lib/measure.mjs";
import { table, target } from "../lib/report.mjs";
import { startService, WITH_EXTRAS } from "../lib/service.mjs";

const DELTAS_PER_TURN = 50;

const get = async (service, path) => json(await send(service.url + path, service));

const REQUESTS = {
  "a new turn": ({ service, id }) => streamTurn(service, id, '{"count":1}', () => {}),
  async "a resume at the tail"({ service, id }) {
    const { lastEventId } = await get(service, `/v1/threads/${id}`);
    const response = await openEvents(`${service.url}/v1/threads/${id}/events?after=${lastEventId - 10}`, service);
    for await (const _first of response) break;
  },
  "a new thread": async ({ service, agentId }) =>
    json(await send(`${service.url}/v1/threads`, { ...service, body: { agentId } })),
  "a page of threads": ({ service }) => get(service, "/v1/threads?limit=50"),
  "a page of an agent's threads": ({ service, agentId }) => get(service, `/v1/threads?limit=50&agentId=${agentId}`),
  "a page from the middle": ({ service, size }) => get(service, `/v1/threads?limit=40&cursor=${size / 2}`),
  "a page of turns": ({ service, id }) => get(service, `/v1/threads/${id}/turns?limit=20`),
};

const stores = { "at 100": await filled(100), "at 100,000": await filled(100_000) };
const rows = {};
for (const [name, request] of Object.entries(REQUESTS)) {
  const measure = async (store) => ({ ms: await timed(() => request(store)) });
  rows[name] = mapValues(await interleaved(stores, { samples: 51, warmUps: 20 }, measure), ({ ms }) => ms);
}
table("Over HTTP, ms", rows);
const worst = Math.max(...Object.values(rows).map((row) => row["at 100,000"] / row["at 100"]));
target("the worst of them", worst, { atMost: 1.25, unit: "times its cost at 100" });
for (const { service } of Object.values(stores)) await service.close();

/** One thread gets `size` events from real turns. The other threads are written straight into the store. */
async function filled(size) {
  const first = await startService({ args: WITH_EXTRAS });
  const { id, agentId } = await (await first.drover.createAgent({ runtime: "fake" })).createThread();
  const order = JSON.stringify({ count: DELTAS_PER_TURN, alternate: true });
  while ((await first.drover.getThread(id)).lastEventId < size) await streamTurn(first, id, order, () => {});
  await first.close();
  const store = await openSqlite(join(first.dataDir, SQLITE_FILE));
  await store.transaction((tx) => times(size - 1, 1, () => tx.threads.insert(unsavedThread(newId("thr"), agentId))));
  await store.close();
  return { service: await startService({ args: WITH_EXTRAS, dataDir: first.dataDir }), id, agentId, size };
}
