import { whatStays } from "../support/processes.ts";

/** Reads all that the service has stored of a run, beside what each subscriber was shown. */
export async function readBack(drover, users, agents) {
  const threads = [];
  for (const { thread, runtime, seen } of users.followers) {
    const { lastEventId } = await drover.getThread(thread.id);
    const events = [];
    for await (const event of thread.events()) if (events.push(event) && event.id >= lastEventId) break;
    await whatStays(() => (seen.at(-1)?.id >= lastEventId ? [] : [thread.id]));
    const turns = [];
    for (const { id } of await everyPage(thread.listTurns)) turns.push(await drover.call("getTurn", { id }));
    // A fork begins with copies, which are not its own turns.
    const copiedTo = thread.lastEventId;
    threads.push({ runtime, copiedTo, turns, events, seen: seen.filter(({ id }) => id <= lastEventId) });
  }

  const ran = [];
  for (const { workspaceId } of agents) {
    const workspace = await drover.getWorkspace(workspaceId);
    ran.push(...((await workspace.exec("touch ran; cat ran")).stdout.match(/call-\d+/g) ?? []));
  }
  return { threads, ran, decisions: await everyPage(drover.listDecisions) };
}

async function everyPage(list, cursor?) {
  const { items, nextCursor } = await list({ limit: 200, cursor });
  return nextCursor ? [...items, ...(await everyPage(list, nextCursor))] : items;
}
