import type { Readable, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { withDeadline } from "../port/abort.ts";
import { deferred } from "../port/deferred.ts";
import { Failure, messageOf } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import { hasTooManyValues, MAX_JSON_VALUES } from "../port/json-size.ts";
import type { Logger } from "../port/log.ts";
import type { AgentProcess, ProcessScope } from "../port/processes.ts";
import { publicMessage } from "../port/public-message.ts";
import { LineSplitter } from "./line-splitter.ts";

const STALL_MS = 30_000;
/** Replies pile up for a process that asks and does not read. Each also costs about a kilobyte to keep. */
const MAX_UNREAD_BYTES = 256 * 2 ** 20;
const BYTES_PER_MESSAGE = 1024;
const EXIT_AFTER_OUTPUT_MS = 5000;
const NOISE_SAMPLE_CHARACTERS = 500;

export interface ChannelOptions {
  readonly scope: Pick<ProcessScope, "close" | "drainFirst">;
  readonly log: Logger;
  /** How long the process may leave its input unread. Default: 30 s. */
  readonly stallMs?: number;
}

/** While the promise that it returns is pending nothing more is read, so messages queue in the pipe and nowhere else. */
type Receiver = (message: JsonObject) => Promise<void> | undefined;

/** The NDJSON transport below `connectLines` and `connectRpc`. */
export function openChannel(
  process: AgentProcess,
  { scope, log, stallMs = STALL_MS }: ChannelOptions,
  receive: Receiver,
): { send(message: unknown): void; closed: Promise<Failure> } {
  const closed = deferred<Failure>();
  const fail = (failure: Failure): void => {
    closed.resolve(failure);
    void scope.close(failure);
  };

  const reading = readLines(process.stdout, (line) => deliver(line, receive, log)).catch((error: unknown) => {
    // Any other error is a broken pipe, which the exit explains better.
    if (error instanceof Failure) fail(error);
  });
  scope.drainFirst(reading);
  reading.then(() => withDeadline(process.exited, EXIT_AFTER_OUTPUT_MS, outputClosed)).then(closed.resolve, fail);

  const write = watchWrites(process.stdin, stallMs, fail);
  return { send: (message) => write(`${JSON.stringify(message)}\n`), closed: closed.promise };
}

export function logNoise(log: Logger, line: string): void {
  const sample = publicMessage(stripVTControlCharacters(line.slice(0, NOISE_SAMPLE_CHARACTERS)));
  if (sample) log.debug({ line: sample }, "The agent printed a line that is no protocol message");
}

async function readLines(stdout: Readable, onLine: (line: string) => Promise<void> | undefined): Promise<void> {
  const splitter = new LineSplitter();
  for await (const chunk of stdout) {
    for (const line of splitter.push(chunk)) {
      const pause = onLine(line);
      if (pause) await pause;
    }
  }
  await onLine(splitter.flush());
}

function deliver(line: string, receive: Receiver, log: Logger): Promise<void> | undefined {
  const message = parseObject(line);
  try {
    if (message) return receive(message);
    logNoise(log, line);
  } catch (error) {
    // One message that a driver can't handle must not end the other threads of a shared process.
    log.error({ error: publicMessage(messageOf(error)) }, "A message from the agent could not be handled");
  }
  return undefined;
}

function parseObject(line: string): JsonObject | undefined {
  if (!line.trimStart().startsWith("{")) return undefined;
  if (hasTooManyValues(line))
    throw new Failure("frame_too_large", `The agent sent a message of more than ${MAX_JSON_VALUES} values.`);
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function watchWrites(stdin: Writable, stallMs: number, fail: (failure: Failure) => void): (line: string) => void {
  let stall: NodeJS.Timeout | undefined;
  let unread = 0;
  const relax = (): void => {
    unread = 0;
    clearTimeout(stall);
    stall = undefined;
  };
  const stalled = (): void => fail(new Failure("runtime_stalled", "The agent stopped reading its input."));
  stdin.on("drain", relax).on("finish", relax);
  return (line) => {
    if (unread > MAX_UNREAD_BYTES) return stalled();
    if (stdin.writable && stdin.write(line)) return;
    unread += line.length + BYTES_PER_MESSAGE;
    stall ??= setTimeout(stalled, stallMs).unref();
  };
}

function outputClosed(): Failure {
  return new Failure("protocol_error", "The agent closed its output and did not exit.");
}
