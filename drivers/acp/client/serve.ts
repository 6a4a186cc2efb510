import { type JsonObject, RpcError } from "agent-drover/driver";
import { z } from "zod";
import type { AcpSession } from "../session.ts";
import * as wire from "../wire.ts";
import type { ClientRequest } from "./action.ts";
import { createElicitation } from "./elicitation.ts";
import { readTextFile, writeTextFile } from "./files.ts";
import { requestPermission } from "./permission.ts";

type Method = (request: ClientRequest, params: JsonObject) => Promise<unknown>;

const DECISIONS = new Map<string, Method>([
  ["session/request_permission", method(wire.PermissionRequest, requestPermission)],
  ["elicitation/create", method(wire.ElicitationRequest, createElicitation)],
]);

const CLIENT_TOOLS = new Map<string, Method>([
  ["fs/read_text_file", method(wire.ReadFileRequest, readTextFile)],
  ["fs/write_text_file", method(wire.WriteFileRequest, writeTextFile)],
  [
    "terminal/create",
    method(wire.CreateTerminalRequest, (request, params) => request.session.terminals.create(request, params)),
  ],
  ["terminal/output", onTerminal((terminals, id) => terminals.get(id).read())],
  ["terminal/wait_for_exit", onTerminal((terminals, id) => terminals.get(id).exited)],
  ["terminal/kill", onTerminal((terminals, id) => terminals.get(id).kill())],
  ["terminal/release", onTerminal((terminals, id) => terminals.release(id))],
]);

/** Serves an agent's request, or returns nothing for a method that it was not offered. */
export function serveRequest(
  session: AcpSession,
  name: string,
  params: JsonObject,
  signal: AbortSignal,
): Promise<unknown> | undefined {
  const serve = DECISIONS.get(name) ?? (session.connection.usesClientTools ? CLIENT_TOOLS.get(name) : undefined);
  return serve?.({ session, sessionId: params.sessionId, signal }, params);
}

function method<Params>(schema: z.ZodType<Params>, serve: (request: ClientRequest, params: Params) => unknown): Method {
  return async (request, params) => {
    const checked = schema.safeParse(params);
    if (!checked.success) throw new RpcError(wire.ErrorCodes.invalidParams, z.prettifyError(checked.error));
    return (await serve(request, checked.data)) ?? {};
  };
}

function onTerminal(serve: (terminals: AcpSession["terminals"], terminalId: string) => unknown): Method {
  return method(wire.TerminalRequest, ({ session }, { terminalId }) => serve(session.terminals, terminalId));
}
