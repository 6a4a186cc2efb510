import type { IncomingMessage, ServerResponse } from "node:http";
import { type RequestRoom, readBody, requestRoom } from "../kit/request-room.ts";
import { DroverError } from "../port/errors.ts";
import type { Token } from "../resources/token.ts";

const MAX_MIB_IN_HAND = 256;
const MAX_MIB_PER_TOKEN = 64;
const MAX_OPEN = 20_000;
const MAX_OPEN_PER_TOKEN = 1000;
/** A page that loads makes many requests at once, so a token may use up this many seconds' worth in one go. */
const BURST_SECONDS = 5;

interface Use {
  open: number;
  readonly room: RequestRoom;
  /** When its requests so far would be through, at the allowed rate. */
  paidUntil: number;
}

/** Keeps callers from making the service hold or do more than it can. The operator's token has no rate. */
export class Limits {
  readonly #requestsPerSecond: number;
  readonly #uses = new Map<string, Use>();
  readonly #room = requestRoom(MAX_MIB_IN_HAND, "Too many large requests are being served at once.");
  #open = 0;

  constructor(requestsPerSecond = 100) {
    this.#requestsPerSecond = requestsPerSecond;
  }

  /** Counts a request, which may be a stream, until its response closes. */
  admit(token: Token | undefined, response: ServerResponse): void {
    if (response.destroyed) return;
    if (this.#open >= MAX_OPEN) throw limit(`${MAX_OPEN} requests and streams are open already.`);
    const use = token && this.#charge(token.id);
    this.#open += 1;
    response.once("close", () => {
      this.#open -= 1;
      if (use) use.open -= 1;
    });
  }

  /** The body counts as held until the response closes. */
  readBody(token: Token | undefined, request: IncomingMessage, response: ServerResponse): Promise<Buffer> {
    const use = token && this.#uses.get(token.id);
    return readBody(request, response, use ? [use.room, this.#room] : [this.#room]);
  }

  #charge(tokenId: string): Use {
    const now = performance.now();
    const use = this.#uses.get(tokenId) ?? {
      open: 0,
      room: requestRoom(MAX_MIB_PER_TOKEN, "This token has too many large requests open."),
      paidUntil: now,
    };
    if (use.open >= MAX_OPEN_PER_TOKEN) throw limit(`This token has ${MAX_OPEN_PER_TOKEN} requests and streams open.`);
    if (use.paidUntil >= now + BURST_SECONDS * 1000)
      throw limit(`This token may make ${this.#requestsPerSecond} requests a second.`);
    use.open += 1;
    if (this.#requestsPerSecond > 0) use.paidUntil = Math.max(use.paidUntil, now) + 1000 / this.#requestsPerSecond;
    // The oldest entry is looked at with each request, which keeps the map to the tokens in use.
    const [oldest] = this.#uses;
    if (oldest && this.#uses.delete(oldest[0]) && (oldest[1].open > 0 || oldest[1].paidUntil > now))
      this.#uses.set(...oldest);
    this.#uses.set(tokenId, use);
    return use;
  }
}

function limit(what: string): DroverError {
  return new DroverError("limit_reached", `${what} Try again shortly.`);
}
