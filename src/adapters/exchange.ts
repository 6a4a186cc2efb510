import type { Fields } from "../api/handles/fields.ts";
import type { RequestOptions, Transport } from "../api/transport.ts";
import { DroverError, hasCode } from "../port/errors.ts";
import type { StoredEvent } from "../port/events.ts";
import type { TurnRequest } from "../resources/turn.ts";

/** A Drover, embedded or remote. */
export type Caller = Pick<Transport, "call" | "feed">;

export interface AdapterOptions extends RequestOptions {
  readonly threadId: string;
  /** The JSON that the client library sent. */
  readonly body: unknown;
  /** Who is speaking, in your own terms. */
  readonly actor?: string;
}

/** What a client's request comes to. */
export type Intent =
  { readonly request: TurnRequest } | { readonly decisionId: string; readonly answer: Fields<"decide"> };

/** The part of a turn that one response carries: from its start, or from a card that the client has answered. */
export interface Stretch {
  readonly turnId: string;
  readonly afterDecisionId?: string;
}

export interface Translator<Chunk> {
  /** It is also given the events before the stretch, whose chunks the client already has. */
  translate(event: StoredEvent): Chunk[];
  /** The response ends here, because this card waits for the client. */
  pause(card: Extract<StoredEvent, { decisionId: string }>): Chunk[];
  fail(error: DroverError): Chunk[];
}

export async function act(drover: Caller, intent: Intent, options: AdapterOptions): Promise<Stretch> {
  const { threadId, actor, signal, idempotencyKey } = options;
  if ("request" in intent) {
    const input = { ...intent.request, id: threadId, actor };
    return { turnId: (await drover.call("startTurn", input, { signal, idempotencyKey })).id };
  }
  const decision = await drover.call("getDecision", { id: intent.decisionId }, { signal });
  // The id comes from a browser, and the caller vouches only for the thread.
  if (decision.threadId !== threadId)
    throw new DroverError("not_found", `The thread has no decision "${intent.decisionId}".`);
  await drover.call("decide", { ...intent.answer, id: decision.id, actor }, { signal }).catch((error: unknown) => {
    // Someone else was first, or it expired. The stream says how it was settled.
    if (!hasCode(error, "decision_settled")) throw error;
  });
  return { turnId: decision.turnId, afterDecisionId: decision.id };
}

/** Both protocols end a response where a person is needed. So cards come one at a time, and each is a cursor. */
export async function* chunksOf<Chunk>(
  drover: Caller,
  { turnId, afterDecisionId, signal }: Stretch & Pick<RequestOptions, "signal">,
  translator: Translator<Chunk>,
): AsyncGenerator<Chunk> {
  let isNew = afterDecisionId === undefined;
  try {
    for await (const event of drover.feed("followTurn", { id: turnId }, { signal })) {
      const chunks = translator.translate(event);
      if (isNew) yield* chunks;
      if (!("decisionId" in event)) continue;
      const isCursor = !isNew && event.decisionId === afterDecisionId;
      const waits =
        isNew &&
        event.status === "pending" &&
        (await drover.call("getDecision", { id: event.decisionId }, { signal })).status === "pending";
      if (waits) return yield* translator.pause(event);
      if (!isCursor) continue;
      translator.pause(event);
      isNew = true;
    }
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    yield* translator.fail(error);
  }
}

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"] as const;

export interface InlineFile {
  readonly mimeType: string;
  readonly base64: string;
  readonly name?: string;
}

/** A message's texts and files as a turn. */
export function turnRequest(texts: readonly string[], files: readonly InlineFile[]): TurnRequest {
  const images: TurnRequest["images"] = [];
  const attachments: TurnRequest["attachments"] = [];
  for (const [index, { mimeType: given, base64, name = `file-${index + 1}` }] of files.entries()) {
    const mimeType = IMAGE_TYPES.find((type) => type === given);
    if (mimeType) images.push({ mimeType, base64 });
    else attachments.push({ name, base64 });
  }
  return { prompt: texts.join("\n\n"), ...(files.length > 0 && { images, attachments, imageFallback: true }) };
}

export function refuse(problem: string): never {
  throw new DroverError("invalid_request", `Invalid request. ${problem}`);
}
