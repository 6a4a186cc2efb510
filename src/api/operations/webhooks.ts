import { z } from "zod";
import { ById, pageOf } from "../../resources/common.ts";
import {
  IssuedWebhook,
  NewWebhook,
  ResendQuery,
  ResendRecord,
  WebhookPatch,
  WebhookQuery,
  WebhookRecord,
} from "../../resources/webhook.ts";
import { call } from "../operation.ts";

export const webhookOperations = {
  createWebhook: call({
    summary: "Have events sent to a URL, from now on",
    status: 201,
    input: NewWebhook,
    output: IssuedWebhook,
    run: (host, input) => host.webhooks.create(input),
  }),
  listWebhooks: call({
    summary: "List webhooks",
    input: WebhookQuery,
    output: pageOf(WebhookRecord),
    run: (host, query) => host.webhooks.list(query),
  }),
  getWebhook: call({
    summary: "Read a webhook",
    input: ById,
    output: WebhookRecord,
    run: (host, { id }) => host.webhooks.get(id),
  }),
  updateWebhook: call({
    summary: "Change a webhook, or turn it off or on",
    input: WebhookPatch,
    output: WebhookRecord,
    run: (host, patch) => host.webhooks.update(patch),
  }),
  deleteWebhook: call({
    summary: "Delete a webhook",
    status: 204,
    input: ById,
    output: z.void(),
    run: (host, { id }) => host.webhooks.delete(id),
  }),
  listResends: call({
    summary: "List the events that a webhook has not taken",
    input: ResendQuery,
    output: pageOf(ResendRecord),
    run: (host, query) => host.webhooks.resends(query),
  }),
};
