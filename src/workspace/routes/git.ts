import type { IncomingMessage, RequestListener } from "node:http";
import { DroverError } from "../../port/errors.ts";
import { Relay, type Reveal } from "./relay.ts";
import type { GitSource } from "./spec.ts";

/** GitHub asks for this name, and GitLab and Gitea take any. */
const DEFAULT_USERNAME = "x-access-token";
const REQUEST = /^(?:GET \/info\/refs\?service=|POST \/)git-(upload|receive)-pack$/;
const MAX_COMMAND_BYTES = 2 ** 20;

/** A push that may set one ref to one commit, and do nothing else. */
export interface PinnedPush {
  readonly ref: string;
  readonly commit: string;
}

/** Serves git's smart HTTP protocol for one repository. */
export function gitRoute(source: GitSource, mayPush: boolean | PinnedPush, reveal: Reveal): RequestListener {
  const access = { username: DEFAULT_USERNAME, ...source };
  return Relay.listener(reveal, async (relay) => {
    const { request } = relay;
    const [, service] = REQUEST.exec(`${request.method} ${request.url}`) ?? [];
    if (!service) throw new DroverError("forbidden", "Only git's own requests for this repository are forwarded.");
    if (service === "receive" && !mayPush) {
      throw new DroverError("forbidden", 'Pushing from this workspace is not allowed. Its "allowPush" setting is off.');
    }
    const isPinned = service === "receive" && typeof mayPush === "object";
    const body = request.method === "GET" ? undefined : isPinned ? await checkedPush(request, mayPush) : request;
    const url = new URL(source.git.replace(/\/+$/, "") + request.url);
    await relay.answer(await relay.ask({ url, access, body }));
  });
}

/** A push begins with its commands, one in each packet, up to an empty packet. They are read before any is sent on. */
async function checkedPush(request: IncomingMessage, { ref, commit }: PinnedPush): Promise<AsyncIterable<Buffer>> {
  const refusal = new DroverError("forbidden", `This push may only set ${ref} to ${commit}.`);
  if (request.headers["content-encoding"]) throw refusal;
  const chunks: AsyncIterableIterator<Buffer> = request.iterator({ destroyOnReturn: false });
  let head = Buffer.alloc(0);
  const readTo = async (end: number): Promise<void> => {
    while (head.length < end) {
      const { done, value } = await chunks.next();
      if (done || end > MAX_COMMAND_BYTES) throw refusal;
      head = Buffer.concat([head, value]);
    }
  };
  for (let start = 0; ; ) {
    await readTo(start + 4);
    const length = head.toString("latin1", start, start + 4);
    if (length === "0000") break;
    if (!/^[\da-f]{4}$/.test(length)) throw refusal;
    const end = start + Number.parseInt(length, 16);
    await readTo(end);
    const [command = ""] = head.toString("utf8", start + 4, end).split("\0");
    if (command.replace(/^[\da-f]+ /, "") !== `${commit} ${ref}` && !/^shallow [\da-f]+\n?$/.test(command))
      throw refusal;
    start = end;
  }
  return (async function* whole(): AsyncGenerator<Buffer> {
    yield head;
    yield* chunks;
  })();
}
