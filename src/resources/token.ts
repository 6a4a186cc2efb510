import { z } from "zod";
import { Id, Label, pageFields } from "./common.ts";
import { Actor } from "./turn.ts";

const YEAR_SECONDS = 366 * 24 * 60 * 60;

const reachFields = {
  owner: Label.optional().describe("Reaches this owner's resources, and can make more."),
  agentId: Id.optional().describe("Reaches this agent's threads, and can make more."),
  threadId: Id.optional().describe("Reaches this thread."),
};
const actor = Actor.optional().describe("Stands on all that is said and decided with it, whatever the request claims.");

export const NewToken = z
  .strictObject({
    ...reachFields,
    actor,
    expiresInSeconds: z
      .int()
      .min(1)
      .max(YEAR_SECONDS)
      .default(24 * 60 * 60),
  })
  .refine(
    ({ owner, agentId, threadId }) => [owner, agentId, threadId].filter(Boolean).length === 1,
    "Give exactly one of owner, agentId and threadId",
  );
export type NewToken = z.infer<typeof NewToken>;

export const TokenQuery = z.strictObject({ ...pageFields, ...reachFields });
export type TokenQuery = z.infer<typeof TokenQuery>;

export const Token = z.object({ id: z.string(), ...reachFields, actor, createdAt: z.string(), expiresAt: z.string() });
export type Token = z.infer<typeof Token>;

export const IssuedToken = Token.extend({ token: z.string().describe("The secret. It is shown only now.") });
export type IssuedToken = z.infer<typeof IssuedToken>;
