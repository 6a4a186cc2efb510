import { once } from "node:events";
import type { IncomingMessage, OutgoingHttpHeaders, RequestListener, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { masking, scrub } from "../../port/echoes.ts";
import { DroverError, hasCode } from "../../port/errors.ts";
import { type Destination, describeNetworkError, send } from "../network/outbound.ts";
import { untilClosed } from "../network/until-closed.ts";
import { readLimited } from "../read-limited.ts";

/** Only these cross. With any other, a command could ask the server to act as someone else, or to echo the token. */
const REQUEST_HEADERS = ["accept", "content-type", "content-encoding", "content-length", "git-protocol", "user-agent"];
const REPLY_HEADERS = ["content-type", "content-encoding", "content-length", "last-modified"];
const MAX_ERROR_BYTES = 64 * 1024;

/** Gives the token of a stored credential. It is asked for each request, so a new token is in force at once. */
export type Reveal = (credentialId: string) => Promise<string>;

export interface Access {
  readonly credentialId?: string;
  readonly username?: string;
}

export interface Ask {
  readonly url: URL;
  readonly access?: Access;
  readonly body?: AsyncIterable<Buffer>;
  readonly addresses?: Destination["addresses"];
}

/** One request of a command's, on its way to a server that the workspace itself cannot reach. */
export class Relay {
  readonly request: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #reveal: Reveal;
  readonly #signal: AbortSignal;
  readonly #secrets: string[] = [];

  /** What `serve` throws is told to the command in plain text, which git and npm both print. */
  static listener(reveal: Reveal, serve: (relay: Relay) => Promise<void>): RequestListener {
    return (request, response) => {
      const relay = new Relay(request, response, reveal);
      serve(relay).catch((error: unknown) => {
        if (response.headersSent) return void response.destroy();
        const message =
          error instanceof DroverError
            ? error.message
            : `The server cannot be reached: ${describeNetworkError(error)}.`;
        relay.#say(hasCode(error, "forbidden") ? 403 : 502, message);
      });
    };
  }

  private constructor(request: IncomingMessage, response: ServerResponse, reveal: Reveal) {
    this.request = request;
    this.#response = response;
    this.#reveal = reveal;
    this.#signal = untilClosed(response);
  }

  async ask({ url, access, body, addresses }: Ask): Promise<IncomingMessage> {
    const headers = { ...pick(this.request, REQUEST_HEADERS), ...(await this.#authorization(access)) };
    if (!body) delete headers["content-length"];
    const outgoing = send(url, { method: this.request.method, headers, signal: this.#signal, addresses });
    outgoing.on("error", () => {});
    if (body) pipeline(Readable.from(body), outgoing).catch(() => {});
    else outgoing.end();
    const [reply] = await once(outgoing, "response");
    return reply;
  }

  /** Passes a reply on, through `edit` if there is one. An echo of the token is taken out first. */
  async answer(reply: IncomingMessage, edit?: (body: AsyncIterable<Buffer>) => AsyncIterable<Buffer>): Promise<void> {
    const status = reply.statusCode ?? 502;
    const headers = pick(reply, REPLY_HEADERS);
    if (status >= 300) {
      const body = await readLimited(reply, MAX_ERROR_BYTES).catch(() => "");
      const hint = status === 401 ? " It refused the credential, or needs one." : "";
      const said =
        status < 400 ? `It redirects to ${reply.headers.location}.` : headers["content-encoding"] ? "" : body;
      // On a 401, git and pip would ask for a password.
      return this.#say(
        status === 401 ? 403 : status < 400 ? 502 : status,
        `The server answered ${status}.${hint} ${said}`,
      );
    }
    if (edit) delete headers["content-length"];
    const body = masking(reply, this.#secrets);
    await pipeline(edit?.(body) ?? body, this.#response.writeHead(status, headers));
  }

  async #authorization({ credentialId, username }: Access = {}): Promise<OutgoingHttpHeaders> {
    if (credentialId === undefined) return {};
    const token = await this.#reveal(credentialId);
    const pair = Buffer.from(`${username}:${token}`).toString("base64");
    this.#secrets.push(pair, token);
    return { authorization: username === undefined ? `Bearer ${token}` : `Basic ${pair}` };
  }

  #say(status: number, message: string): void {
    this.request.resume();
    const text = this.#secrets.reduce(scrub, message);
    this.#response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${text.trim()}\n`);
  }
}

function pick({ headers }: IncomingMessage, names: readonly string[]): OutgoingHttpHeaders {
  return Object.fromEntries(names.flatMap((name) => (headers[name] ? [[name, headers[name]]] : [])));
}
