import type { IncomingMessage, ServerResponse } from "node:http";
import { DroverError } from "../port/errors.ts";
import type { Token } from "../resources/token.ts";

const MIB = 1024 * 1024;
const MAX_BODY_BYTES = 64 * MIB;
const MAX_BYTES_IN_HAND = 256 * MIB;
const MAX_OPEN = 20_000;
const MAX_OPEN_PER_TOKEN = 1000;
/** A page that loads makes many requests at once, so a token may use up this many seconds' worth in one go. */
const BURST_SECONDS = 5;

interface Use {
  open: number;
  /** Of the bodies in hand. */
  bytes: number;
  /** When its requests so far would be through, at the allowed rate. */
  paidUntil: number;
}

/** Keeps callers from making the service hold or do more than it can. The operator's token has no rate. */
export class Limits {
  readonly #requestsPerSecond: number;
  readonly #uses = new Map<string, Use>();
  #open = 0;
  #bytes = 0;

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
    const chunks: Buffer[] = [];
    let size = 0;
    return new Promise((resolve, reject) => {
      const refuse = (error: DroverError): void => {
        request.removeListener("data", take);
        chunks.length = 0;
        reject(error);
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        size += chunk.length;
        this.#bytes += chunk.length;
        if (use) use.bytes += chunk.length;
        if (size > MAX_BODY_BYTES) refuse(tooLarge());
        else if (use && use.bytes > MAX_BODY_BYTES) refuse(limit("This token has too many large requests open."));
        else if (this.#bytes > MAX_BYTES_IN_HAND) refuse(limit("Too many large requests are being served at once."));
      };
      if (response.destroyed || Number(request.headers["content-length"]) > MAX_BODY_BYTES) return reject(tooLarge());
      response.once("close", () => {
        refuse(new DroverError("invalid_request", "The request was cut off."));
        this.#bytes -= size;
        if (use) use.bytes -= size;
      });
      request.on("data", take).once("end", () => resolve(Buffer.concat(chunks)));
    });
  }

  #charge(tokenId: string): Use {
    const now = performance.now();
    const use = this.#uses.get(tokenId) ?? { open: 0, bytes: 0, paidUntil: now };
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

function tooLarge(): DroverError {
  return new DroverError("too_large", `A request's body may have ${MAX_BODY_BYTES / MIB} MiB at most.`);
}
