/** The bridge: the one program of Drover's that runs inside a workspace. It is bundled, and imports no package. */
import { once } from "node:events";
import { createServer, type ServerHttp2Stream } from "node:http2";
import { Socket } from "node:net";
import { keepChannel } from "./channels.ts";
import * as files from "./files.ts";
import { harden } from "./harden.ts";
import { listen, park } from "./loopback.ts";
import { nextMemoryKill } from "./memory.ts";
import { options } from "./options.ts";
import { joinPipe } from "./pipe.ts";
import { killTree } from "./process-tree.ts";
import * as processes from "./processes.ts";
import type { CallName, CallReply, CallRequest } from "./protocol.ts";
import { SESSION_OPTIONS, SESSION_WINDOW } from "./protocol.ts";
import * as snapshots from "./snapshots/index.ts";

type Handlers = { [Name in CallName]: (request: CallRequest<Name>) => Promise<CallReply<Name>> };

let lapse: NodeJS.Timeout | undefined;

const handlers: Handlers = {
  ...files,
  ...processes,
  ...snapshots,
  memoryKills: ({ after }) => nextMemoryKill(options.memoryEvents, after),
  async stayFor({ ms }): Promise<null> {
    clearTimeout(lapse);
    // In two steps, so that a bridge that was starved of CPU reads the beats in its pipe before it gives up.
    lapse = setTimeout(() => {
      lapse = setTimeout(quit, ms * 0.05);
    }, ms * 0.95);
    return null;
  },
  hello: async () => ({ port: await listen() }),
};

harden(options);

const socket = options.fd === undefined ? undefined : new Socket({ fd: options.fd });
const pipe = joinPipe(socket ?? process.stdin, socket ?? process.stdout);

createServer(SESSION_OPTIONS)
  .on("session", (session) => session.once("close", quit).setLocalWindowSize(SESSION_WINDOW))
  .on("stream", (stream, headers) => route(stream, headers[":path"] ?? ""))
  .emit("connection", pipe.once("close", quit));

function route(stream: ServerHttp2Stream, path: string): void {
  // The host learns of a broken stream at its own end.
  stream.on("error", () => {});
  const [, kind, name] = path.split("/");
  if (kind === "accept") park(stream);
  else if (kind === "channel") keepChannel(Number(name), stream);
  else void answer(stream, name as CallName);
}

async function answer(stream: ServerHttp2Stream, name: CallName): Promise<void> {
  const reply = await readRequest(stream)
    .then((request): Promise<unknown> => handlers[name](request as never))
    .then(
      (result) => ({ result }),
      ({ code, message }: NodeJS.ErrnoException) => ({ error: { code, message } }),
    );
  if (stream.destroyed || stream.closed) return;
  stream.respond();
  stream.end(JSON.stringify(reply));
}

async function readRequest(stream: ServerHttp2Stream): Promise<unknown> {
  const pieces: string[] = [];
  await once(
    stream.setEncoding("utf8").on("data", (text: string) => pieces.push(text)),
    "end",
  );
  return JSON.parse(pieces.join(""));
}

async function quit(): Promise<void> {
  if (options.sweep) await killTree({ tag: options.sweep });
  process.exit(0);
}
