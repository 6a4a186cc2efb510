import { describe, expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startPuppetShow, TRANSPORTS } from "../support/puppet.ts";

async function take(count, entries) {
  const taken = [];
  for await (const entry of entries) if (taken.push(entry) === count) break;
  return taken;
}

describe.for(TRANSPORTS)("%s", (transport) => {
  test("the feed has every thread's events once, filters them, and resumes", async () => {
    const { drover, agent, thread, exchange } = await startPuppetShow({ transport, agent: { owner: "ann" } });
    const ends = take(3, drover.events({ types: ["agent_end"] }));
    const [first] = await exchange("one", "1");
    const { after } = await drover.call("getEventsEnd", {});
    const [second] = await exchange("two", "2", { on: await thread.fork() });
    const [third] = await exchange("three", "3", { on: await agent.createThread({ owner: "bo" }) });

    expect(await ends).toMatchObject([
      { owner: "ann", agentId: agent.id, event: { turnId: first.id } },
      { owner: "ann", event: { turnId: second.id } },
      { owner: "bo", event: { turnId: third.id } },
    ]);
    const prompts = async (count, query) =>
      (await take(count, drover.events({ types: ["agent_start"], ...query }))).map(({ event }) => event.prompt);
    expect(await prompts(2, { after })).toEqual(["two", "three"]);
    expect(await prompts(1, { owner: "bo" })).toEqual(["three"]);
  });
});

test("an owner's token follows only that owner's events, and sees only that owner's usage", async () => {
  const { drover, url, agent, exchange } = await startPuppetShow({ transport: "http", agent: { owner: "ann" } });
  await exchange("secret", "1");
  await exchange("own", "2", { on: await agent.createThread({ owner: "bo" }) });
  const bo = connect({ url, token: (await drover.createToken({ owner: "bo" })).token });
  expect(await take(1, bo.events())).toMatchObject([{ event: { prompt: "own" } }]);
  await expect(take(1, bo.events({ owner: "ann" }))).rejects.toMatchObject({ code: "forbidden" });
  expect(await bo.usage({ by: "owner" })).toMatchObject([{ owner: "bo", turns: 1 }]);
});
