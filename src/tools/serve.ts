import type { IncomingMessage, ServerResponse } from "node:http";
import { isSameSecret } from "../kit/digest.ts";
import { DroverError } from "../port/errors.ts";
import type { OutputLimit } from "../turn/output-limit.ts";
import { Endpoint } from "./endpoint.ts";
import { newToolCallId, prepareToolCall } from "./execute.ts";
import { ToolIdentity } from "./identity.ts";
import { IDENTITY_KEY, SHOWN_KEY } from "./mcp/extensions.ts";
import type { ToolRequest, ToolService } from "./mcp/server.ts";
import { type Tool, toolsByName } from "./tool.ts";

export interface ServeToolsOptions {
  /** Callers send it as `Authorization: Bearer TOKEN`. Whoever has it can claim any identity. */
  readonly token: string;
  readonly outputLimit?: OutputLimit;
}

/** If a framework has already parsed the body, it is taken from `request.body`. */
export type ToolsHandler = (request: IncomingMessage & { body?: unknown }, response: ServerResponse) => Promise<void>;

/** Serves tools to a Drover that runs elsewhere, which names this handler's URL in an agent's `mcpServers`. */
export function serveTools(tools: readonly Tool[], options: ServeToolsOptions): ToolsHandler {
  const token = options?.token?.trim();
  if (!token) throw new DroverError("invalid_config", "serveTools needs a token: tools trust the identity in a call.");
  const byName = toolsByName(tools);
  const endpoint = new Endpoint({
    list: async () => tools,
    call: (request) => answer(byName.get(request.toolName), request, options.outputLimit),
  });
  return async (request, response) => {
    const given = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    const body = request.readableEnded ? request.body : undefined;
    if (isSameSecret(given, token)) await endpoint.handle(request, response, body);
    else response.writeHead(401, { "www-authenticate": "Bearer" }).end();
  };
}

async function answer(
  tool: Tool | undefined,
  request: ToolRequest,
  outputLimit?: OutputLimit,
): ReturnType<ToolService["call"]> {
  const { toolName, input, meta, signal, ask, progress } = request;
  if (!tool) return { isError: true, isUnknown: true, text: `There is no tool named ${toolName}.` };
  const identity = ToolIdentity.safeParse(meta?.[IDENTITY_KEY]).data;
  if (!identity) return { isError: true, text: `The call has no turn's identity in _meta["${IDENTITY_KEY}"].` };

  const call = await prepareToolCall(tool, input);
  const { status, text, result } = call.ok
    ? await call.run({ toolCallId: newToolCallId(), identity, signal, ask, progress, outputLimit })
    : call.outcome;
  return { text, isError: status !== "completed", meta: { [SHOWN_KEY]: result } };
}
