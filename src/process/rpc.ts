import { setImmediate } from "node:timers/promises";
import {
  createMessageConnection,
  type DataCallback,
  ErrorCodes,
  type Message,
  type MessageConnection,
  ResponseError,
} from "vscode-jsonrpc/node";
import { z } from "zod";
import { abortable, withDeadline } from "../port/abort.ts";
import { Failure } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import type { AgentProcess } from "../port/processes.ts";
import { type ChannelOptions, logNoise, openChannel } from "./channel.ts";

export type RpcId = number | string;

export interface RpcOptions extends ChannelOptions {
  onNotification(method: string, params: unknown): void;
  /** Return `undefined` for a method that you don't serve. Throw an `RpcError` to choose the error's code. */
  onRequest(method: string, params: unknown, id: RpcId): Promise<unknown> | undefined;
}

export interface RequestOptions<Result> {
  /** Checks the reply. One that does not fit is a `protocol_error`. */
  readonly result?: z.ZodType<Result>;
  /** Stops the wait, with the signal's reason. The agent is not told. */
  readonly signal?: AbortSignal;
  /** Stops the wait with `runtime_stalled`. Default: no limit. */
  readonly timeoutMs?: number;
}

export interface RpcConnection {
  /** An error reply rejects with an `RpcError`, and the connection's end with its `Failure`. */
  request<Result = unknown>(method: string, params: unknown, options?: RequestOptions<Result>): Promise<Result>;
  notify(method: string, params: unknown): void;
  /** Resolves with why the connection ended, after the last message was handled. */
  readonly closed: Promise<Failure>;
}

/** A JSON-RPC error, from the agent or for it. */
export class RpcError extends Error {
  override readonly name: string = "RpcError";
  readonly code: number;
  readonly data: unknown;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/**
 * Speaks JSON-RPC with a process, under the limits of `connectLines`. Messages are handled in the order of the wire: the
 * code that awaits a reply runs, up to its next wait for I/O, before the message behind that reply is seen.
 */
export function connectRpc(process: AgentProcess, options: RpcOptions): RpcConnection {
  let dispatch: DataCallback;
  let requestId: RpcId;
  let ending: Failure | undefined;

  // vscode-jsonrpc queues without limit, takes one message per setImmediate, and confuses the ids 1 and "1" in its
  // queue. So notifications go around it, and it is given one request or reply at a time.
  const channel = openChannel(process, options, (message) => {
    const { id, method } = message;
    if (typeof method === "string" && !isId(id)) return void options.onNotification(method, message.params);
    const checked = typeof method === "string" ? { id, method, params: message.params } : asReply(message);
    if (!checked || !isId(id)) return void logNoise(options.log, JSON.stringify(message));
    requestId = id;
    dispatch({ jsonrpc: "2.0", ...checked });
    return setImmediate();
  });

  const connection = createConnection((callback) => (dispatch = callback), channel.send);
  connection.onRequest((method, params) => serve(method, () => options.onRequest(method, params, requestId)));
  connection.listen();
  const closed = channel.closed.then((failure) => {
    ending = failure;
    connection.dispose();
    return failure;
  });

  async function call(method: string, params: unknown): Promise<unknown> {
    try {
      return await (params === undefined ? connection.sendRequest(method) : connection.sendRequest(method, params));
    } catch (error) {
      throw ending ?? (error instanceof ResponseError ? new RpcError(error.code, error.message, error.data) : error);
    }
  }

  return {
    closed,
    notify: (method, params) => channel.send({ jsonrpc: "2.0", method, params }),
    async request<Result>(
      method: string,
      params: unknown,
      { result, signal, timeoutMs }: RequestOptions<Result> = {},
    ): Promise<Result> {
      signal?.throwIfAborted();
      const late = (): Failure => new Failure("runtime_stalled", `The agent did not answer ${method} in time.`);
      const reply = abortable(call(method, params), signal);
      const value = await (timeoutMs === undefined ? reply : withDeadline(reply, timeoutMs, late));
      return result ? checkResult(method, result, value) : (value as Result);
    },
  };
}

function createConnection(
  onListen: (callback: DataCallback) => void,
  send: (message: Message) => void,
): MessageConnection {
  const nothing = { dispose: (): void => {} };
  const never = (): typeof nothing => nothing;
  const listen = (callback: DataCallback): typeof nothing => {
    onListen(callback);
    return nothing;
  };
  return createMessageConnection(
    { ...nothing, onError: never, onClose: never, onPartialMessage: never, listen },
    { ...nothing, onError: never, onClose: never, end: never, write: async (message: Message) => send(message) },
  );
}

function isId(id: unknown): id is RpcId {
  return typeof id === "number" || typeof id === "string";
}

const ReplyError = z.object({ code: z.number().optional(), message: z.string(), data: z.unknown().optional() });

/** Log lines can be JSON with an `id` too. Codex 0.177 leaves out `jsonrpc`, so that alone can't tell them apart. */
function asReply({ id, jsonrpc, result, error }: JsonObject): JsonObject | undefined {
  if (error) {
    const { data: known } = ReplyError.safeParse(error);
    if (known) return { id, error: known };
    return jsonrpc ? { id, error: { message: JSON.stringify(error) } } : undefined;
  }
  return result !== undefined || jsonrpc ? { id, result: result ?? null } : undefined;
}

async function serve(method: string, handle: () => Promise<unknown> | undefined): Promise<unknown> {
  try {
    const answer = handle();
    if (answer) return await answer;
  } catch (error) {
    throw error instanceof RpcError ? new ResponseError(error.code, error.message, error.data) : error;
  }
  throw new ResponseError(ErrorCodes.MethodNotFound, `Method not found: ${method}`);
}

function checkResult<Result>(method: string, schema: z.ZodType<Result>, value: unknown): Result {
  const checked = schema.safeParse(value);
  if (checked.success) return checked.data;
  throw new Failure("protocol_error", `The agent's reply to ${method} is malformed: ${z.prettifyError(checked.error)}`);
}
