import { z } from "zod";
import { Answer, Questionnaire, QuestionStatus } from "../../port/decisions.ts";
import { JsonObject } from "../../port/json.ts";
import { Permission, ToolTimeout } from "../tool.ts";

/** What Drover adds to MCP between its gateway and a remote server. A server may ignore all of it. */

export const IMPLEMENTATION = { name: "drover", version: "1" };

/** The SDK wants a time-out for every request. Ours are kept elsewhere, so it gets the longest that a timer takes. */
export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** In the `_meta` of a call: the turn's `ToolIdentity`. */
export const IDENTITY_KEY = "drover/identity";

/** In the `_meta` of a listed tool. */
export const TRAITS_KEY = "drover/tool";
export const Traits = z.object({ permission: Permission, timeoutMs: ToolTimeout }).partial();

/** In the `_meta` of a result: what events show in place of its content. */
export const SHOWN_KEY = "drover/result";
export const Shown = z.object({ content: z.unknown(), ref: z.string(), metadata: JsonObject }).partial();

/** A request from the server during a call. It carries a card whole, which an elicitation form cannot. */
export const AskRequest = z.object({ method: z.literal("drover/ask"), params: Questionnaire });
export const AskResult = z.union([
  z.object({ status: z.literal("submitted"), answers: z.array(Answer) }),
  z.object({ status: QuestionStatus.exclude(["pending", "submitted"]), reason: z.string().optional() }),
]);
