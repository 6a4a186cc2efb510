import { z } from "zod";
import { JsonObject } from "../port/json.ts";

export const TurnSurface = z
  .strictObject({
    sessionMode: z.string().optional().describe("What kind of session this is, such as `chat` or `schedule`."),
    platform: z.string().optional().describe("Where the prompt came from, such as `slack`."),
    replyTarget: z.string().optional().describe("Where a reply should go on that platform."),
    conversationType: z.string().optional().describe("Such as `direct` or `group`."),
    chatId: z.string().optional(),
    routeId: z.string().optional().describe("Your own id for the route by which the prompt came."),
    contextUri: z.string().optional().describe("Where the turn's context can be fetched."),
    contextBudgetTokens: z.int().positive().optional().describe("How much context a tool should return at most."),
  })
  .describe("Where a turn comes from. Drover only passes it on to tools.");
export type TurnSurface = z.infer<typeof TurnSurface>;

export const ToolIdentity = z
  .object({
    ...TurnSurface.shape,
    agentId: z.string(),
    threadId: z.string(),
    turnId: z.string(),
    workspaceId: z.string(),
    owner: z.string().optional(),
    actor: z.string().optional().describe("Who began the turn."),
    actors: z.array(z.string()).describe("Everyone who has spoken in the turn so far."),
    metadata: JsonObject.describe("The caller's own."),
  })
  .describe("On whose behalf a tool runs. It comes from the host, never from the agent.");
export type ToolIdentity = z.infer<typeof ToolIdentity>;
