import { z } from "zod";
import { ById, Label, labelFields, labelPatchFields, listFields, pageFields, resourceFields } from "./common.ts";
import { EventType } from "./feed.ts";

/** Deltas are too many to send one by one. */
export const WebhookEventType = EventType.exclude([
  "text_delta",
  "reasoning_delta",
  "subagent_delta",
  "tool_call_progress",
  "command_output",
]);

const fields = {
  url: z
    .url({ protocol: /^https?$/, error: "must be an http or https URL" })
    .max(4096)
    .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), "must not hold a user or password; check the signature instead"),
  types: z.array(WebhookEventType).min(1).describe("Default: all but deltas."),
};

export const WebhookStatus = z.enum(["active", "disabled"]);
export type WebhookStatus = z.infer<typeof WebhookStatus>;

export const NewWebhook = z.strictObject({
  ...labelFields,
  owner: Label.optional().describe("Only this owner's events are sent."),
  url: fields.url,
  types: fields.types.optional(),
});
export type NewWebhook = z.infer<typeof NewWebhook>;

export const WebhookPatch = ById.extend({
  ...labelPatchFields,
  url: fields.url.optional(),
  types: fields.types.nullable().optional(),
  status: WebhookStatus.optional().describe("One that is made active again gets what it missed."),
});
export type WebhookPatch = z.infer<typeof WebhookPatch>;

export const WebhookRecord = z.object({
  ...resourceFields,
  url: z.string(),
  types: fields.types.optional(),
  status: WebhookStatus.describe("A reply of 410 disables it."),
});
export type WebhookRecord = z.infer<typeof WebhookRecord>;

export const IssuedWebhook = WebhookRecord.extend({
  secret: z.string().describe("Signs its requests. Shown only now."),
});
export type IssuedWebhook = z.infer<typeof IssuedWebhook>;

export const WebhookQuery = z.strictObject(listFields);
export type WebhookQuery = z.infer<typeof WebhookQuery>;

export const ResendQuery = ById.extend(pageFields);
export type ResendQuery = z.infer<typeof ResendQuery>;

export const ResendRecord = z.object({
  entryId: z.number().describe("Its id in the feed of all events."),
  attempts: z.number(),
  error: z.string(),
  dueAt: z.string().optional().describe("The next try. Absent once it has been given up."),
});
export type ResendRecord = z.infer<typeof ResendRecord>;
