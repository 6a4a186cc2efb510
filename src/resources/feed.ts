import { z } from "zod";
import { StoredEvent, StreamEvent } from "../port/events.ts";
import { Label } from "./common.ts";

export const EventType = z.enum(StreamEvent.options.map(({ shape }) => shape.type.value));

export const FeedQuery = z.strictObject({
  after: z.int().min(0).optional().describe("The last entry's id that you have. `Last-Event-ID` means the same."),
  types: z.array(EventType).min(1).optional(),
  owner: Label.optional(),
});
export type FeedQuery = z.infer<typeof FeedQuery>;

export const FeedEntry = z.object({
  id: z.number().describe("Rises over all threads, with gaps. Resume after it."),
  owner: z.string().optional(),
  agentId: z.string(),
  event: StoredEvent,
});
export type FeedEntry = z.infer<typeof FeedEntry>;
