import { z } from "zod";
import { FeedEntry, FeedQuery } from "../../resources/feed.ts";
import { UsageQuery, UsageTotal } from "../../resources/usage.ts";
import { call, feed } from "../operation.ts";

export const serviceOperations = {
  followEvents: feed({
    summary: "The events of all threads, from the start or after one. The stream stays open",
    input: FeedQuery,
    output: FeedEntry,
    run: (host, query, { signal }) => host.feeds.follow(query, signal),
  }),
  getEventsEnd: call({
    summary: "Where the events of all threads end now, to follow only what comes later",
    input: z.strictObject({}),
    output: z.object({ after: z.number() }),
    run: async (host) => ({ after: await host.feeds.end() }),
  }),
  getUsage: call({
    summary: "What turns have spent, in all or by owner, agent or day",
    input: UsageQuery,
    output: z.object({ items: z.array(UsageTotal) }),
    run: async (host, query) => ({ items: await host.usage.totals(query) }),
  }),
};
