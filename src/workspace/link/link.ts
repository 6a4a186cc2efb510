import { type ClientHttp2Session, type ClientHttp2Stream, connect } from "node:http2";
import type { Duplex } from "node:stream";
import { z } from "zod";
import { DroverError, diskFull, type ErrorCode, Failure } from "../../port/errors.ts";
import { hasTooManyValues, MAX_JSON_VALUES } from "../../port/json-size.ts";
import { publicMessage } from "../../port/public-message.ts";
import { ChangedFile } from "../../resources/workspace-changes.ts";
import type { CallName, CallReply, CallRequest } from "../bridge/protocol.ts";
import { SESSION_OPTIONS, SESSION_WINDOW } from "../bridge/protocol.ts";
import { readLimited } from "../read-limited.ts";
import { asConnection } from "./connection.ts";
import { Deadlines } from "./deadlines.ts";

const MAX_REPLY_BYTES = 64 * 2 ** 20;
const PARKED_STREAMS = 4;
/** Further connections wait inside, so that one workspace cannot use up the service's sockets. */
const MAX_CONNECTIONS = 256;

const Envelope = z.object({
  result: z.unknown().optional(),
  error: z.object({ code: z.string().optional(), message: z.string() }).optional(),
});

const FileKind = z.enum(["file", "directory", "link", "other"]);
const REPLIES: { [Name in CallName]: z.ZodType<CallReply<Name>> } = {
  hello: z.object({ port: z.int() }),
  stayFor: z.null(),
  spawn: z.object({ pid: z.int() }),
  wait: z.object({
    code: z.int().optional(),
    signal: z.string().max(16).optional(),
    outOfMemory: z.boolean().optional(),
  }),
  memoryKills: z.int(),
  signal: z.null(),
  kill: z.null(),
  which: z.string().nullable(),
  confine: z.string().nullable(),
  kind: FileKind,
  download: z.int(),
  upload: z.null(),
  replace: z.null(),
  list: listOf(z.object({ name: z.string(), kind: FileKind, size: z.number(), modifiedAt: z.string() })),
  makeDirectory: z.null(),
  remove: z.null(),
  snapshot: z.object({
    tree: z.string().regex(/^[\da-f]{40}$/),
    skipped: z.record(z.string(), z.string()),
    takenAt: z.number().optional(),
  }),
  compare: listOf(ChangedFile),
  patch: z.string(),
  restore: z.null(),
  prune: z.null(),
};

const ERROR_CODES = new Map<string | undefined, ErrorCode>([
  ["ENOENT", "not_found"],
  ["ENOTDIR", "not_found"],
  ["EACCES", "forbidden"],
  ["EPERM", "forbidden"],
  ["EROFS", "forbidden"],
  ["EBUSY", "forbidden"],
  ["ENOSYS", "unsupported"],
  ["EIO", "workspace_unavailable"],
  ["E2BIG", "too_large"],
]);

export interface Channel {
  readonly id: number;
  readonly stream: Duplex;
}

/** The host's end of the pipe to a bridge. An agent can take the bridge over, so each reply is bounded and checked. */
export class Link {
  /** Resolves when the pipe has closed, for whatever reason. */
  readonly closed: Promise<void>;
  readonly #session: ClientHttp2Session;
  readonly #ended: Promise<Failure>;
  readonly #deadlines = new Deadlines((what) => this.#giveUp(what));
  #silence: Failure | undefined;
  #channels = 0;

  /** `ended` resolves with why the container is gone. Calls that the pipe's end cuts off reject with it. */
  constructor(pipe: Duplex, ended: Promise<Failure>) {
    this.#ended = ended;
    this.#session = connect("http://bridge", { ...SESSION_OPTIONS, createConnection: () => pipe });
    this.#session.on("error", () => {});
    this.#session.once("connect", () => this.open && this.#session.setLocalWindowSize(SESSION_WINDOW));
    this.#session.once("goaway", () => this.#session.destroy());
    this.closed = new Promise((resolve) => this.#session.once("close", resolve));
    void ended.then(() => this.#session.destroy());
    const ping = (): Promise<unknown> => new Promise((resolve) => this.open && this.#session.ping(resolve));
    void this.#deadlines.keep(ping, this.closed);
  }

  get open(): boolean {
    return !this.#session.closed && !this.#session.destroyed;
  }

  async call<Name extends CallName>(name: Name, request: CallRequest<Name>): Promise<CallReply<Name>> {
    let reply: z.infer<typeof Envelope>;
    using _deadline = this.#deadlines.set(name);
    try {
      const stream = this.#request(`/call/${name}`).end(JSON.stringify(request));
      reply = Envelope.parse(await readJson(stream));
      if (!reply.error) return REPLIES[name].parse(reply.result) as CallReply<Name>;
    } catch (cause) {
      if (!this.open) throw await this.#ended.then((reason) => this.#silence ?? reason);
      if (cause instanceof DroverError) throw cause;
      throw new Failure("workspace_unavailable", `The workspace gave no proper answer to "${name}".`, { cause });
    }
    const code = ERROR_CODES.get(reply.error.code) ?? "invalid_request";
    const isVague = code === "invalid_request" || code === "workspace_unavailable";
    throw (isVague && diskFull(reply.error.message)) || new DroverError(code, publicMessage(reply.error.message));
  }

  /** Opens a stream of bytes, to be named in a call. */
  channel(direction: "in" | "out"): Channel {
    if (!this.open) throw new Failure("workspace_unavailable", "The workspace has stopped.");
    const id = ++this.#channels;
    const stream = this.#request(`/channel/${id}`, direction === "out");
    return { id, stream: direction === "in" ? asConnection(stream).resume() : stream };
  }

  /** Hands over each connection that is made to the workspace's loopback port. */
  accept(serve: (connection: Duplex) => void): void {
    let parked = 0;
    let connected = 0;
    const refill = (): void => {
      for (; this.open && parked < PARKED_STREAMS && parked + connected < MAX_CONNECTIONS; parked += 1) {
        const stream = this.#request("/accept").once("response", () => {
          parked -= 1;
          connected += 1;
          stream.once("close", () => {
            connected -= 1;
            refill();
          });
          serve(asConnection(stream));
          refill();
        });
      }
    };
    refill();
  }

  /** The workspace ends with its pipe, which also ends whatever the bridge would not. */
  #giveUp(what: string): void {
    this.#silence ??= new Failure("workspace_unavailable", `The workspace did not answer "${what}", so it was ended.`);
    this.#session.destroy();
  }

  #request(path: string, endStream = false): ClientHttp2Stream {
    // Whoever reads the stream sees its error; one that nobody reads must not end the service.
    return this.#session.request({ ":method": "POST", ":path": path }, { endStream }).on("error", () => {});
  }
}

async function readJson(stream: ClientHttp2Stream): Promise<unknown> {
  const json = (await readLimited(stream, MAX_REPLY_BYTES)).toString();
  if (hasTooManyValues(json)) throw new DroverError("too_large", `The reply has over ${MAX_JSON_VALUES} values.`);
  return JSON.parse(json);
}

/** Throws at the first wrong item. `z.array` would describe them all, at a kilobyte each. */
function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(z.unknown()).transform((items) => items.map((each) => item.parse(each)));
}
