import type { TurnChannel } from "../port/context.ts";
import type { Answer, DecisionOptions, Questionnaire } from "../port/decisions.ts";
import { messageOf } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import { publicMessage } from "../port/public-message.ts";
import { buildQuestions } from "./build.ts";
import { readForm } from "./form.ts";

/** A request for a form or a visit to a page, as MCP and ACP put it. */
export interface Elicitation {
  readonly toolCallId?: string;
  /** `form` or `url`; any other is declined. Default: `form`. */
  readonly mode?: string | null;
  readonly message: string;
  readonly url?: string | null;
  readonly requestedSchema?: unknown;
}

export interface ElicitationResult {
  /** `decline`: someone said no, or no card can show the request. `cancel`: nobody answered. */
  readonly action: "accept" | "decline" | "cancel";
  readonly content?: JsonObject;
}

/** Puts an elicitation to a person. One that no card can show is declined, with an `elicitation_declined` notice. */
export async function elicit(
  channel: Pick<TurnChannel, "ask" | "emit">,
  request: Elicitation,
  options?: DecisionOptions,
): Promise<ElicitationResult> {
  let dialog: Dialog;
  try {
    dialog = dialogOf(request);
  } catch (error) {
    const message = publicMessage(`The agent asked for input that cannot be shown: ${messageOf(error)}`);
    channel.emit({ type: "runtime_notice", code: "elicitation_declined", message });
    return { action: "decline" };
  }
  const { toolCallId, message } = request;
  const outcome = await channel.ask({ toolCallId, message, ...dialog.card }, options);
  if (outcome.status === "submitted") return dialog.resultOf(outcome.answers);
  return { action: outcome.status === "declined" ? "decline" : "cancel" };
}

interface Dialog {
  readonly card: Questionnaire;
  resultOf(answers: readonly Answer[]): ElicitationResult;
}

function dialogOf({ mode, message, url, requestedSchema }: Elicitation): Dialog {
  if (mode === "url") {
    const page = url && URL.canParse(url) ? new URL(url) : undefined;
    if (!page || !/^https?:$/.test(page.protocol)) throw new Error("its address is not an http or https URL");
    // `https://bank.example@evil.example` reads as another site than it is.
    if (page.username || page.password) throw new Error("its address holds a user name or a password");
    return confirmation({ purpose: "url", url: page.href }, "Open the page, and say when you are done.", "Done");
  }
  if ((mode ?? "form") !== "form") throw new Error(`its mode is ${mode}, not form or url`);
  const { questions, fill } = readForm(requestedSchema, message);
  if (questions.length === 0) return confirmation({ purpose: "form" }, "Do you accept?", "Accept", {});
  return {
    card: { purpose: "form", questions },
    resultOf: (answers) => ({ action: "accept", content: fill(answers) }),
  };
}

function confirmation(card: Omit<Questionnaire, "questions">, text: string, yes: string, content?: JsonObject): Dialog {
  return {
    card: { ...card, questions: buildQuestions([{ text, options: [yes, "Decline"], required: true }]) },
    resultOf: ([answer]) =>
      answer?.optionIds?.[0] === "q1.o1" ? { action: "accept", ...(content && { content }) } : { action: "decline" },
  };
}
