import { z } from "zod";
import { Usage } from "../port/usage.ts";
import { Id, Label } from "./common.ts";

const Day = z.iso.date("must be a day, such as 2027-01-31");

export const UsageQuery = z.strictObject({
  owner: Label.optional(),
  agentId: Id.optional(),
  since: Day.optional().describe("The first day that counts, in UTC."),
  until: Day.optional().describe("The last day that counts, in UTC."),
  by: z.enum(["owner", "agentId", "day"]).optional().describe("Gives a total for each value of this."),
});
export type UsageQuery = z.infer<typeof UsageQuery>;

export const UsageTotal = Usage.required()
  .extend({ turns: z.number(), owner: z.string().optional(), agentId: z.string().optional(), day: Day.optional() })
  .describe("What ended turns have spent. A figure that a runtime does not report counts as 0.");
export type UsageTotal = z.infer<typeof UsageTotal>;
