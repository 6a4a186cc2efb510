import { setTimeout } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  type CallToolResult,
  CallToolResultSchema,
  CancelledNotificationSchema,
  ElicitRequestSchema,
  ElicitRequestURLParamsSchema,
  type ElicitResult,
  type Tool as ListedTool,
  ListToolsResultSchema,
  type RequestId,
  UrlElicitationRequiredError,
} from "@modelcontextprotocol/sdk/types.js";
import { Agent, fetch, type RequestInit } from "undici";
import { abortable, onAbort } from "../../port/abort.ts";
import type { TurnChannel } from "../../port/context.ts";
import { deferred } from "../../port/deferred.ts";
import { messageOf } from "../../port/errors.ts";
import type { JsonObject } from "../../port/json.ts";
import { publicMessage } from "../../port/public-message.ts";
import { type Elicitation, type ElicitationResult, elicit } from "../../questions/elicit.ts";
import type { McpServer } from "../settings.ts";
import type { ToolContext } from "../tool.ts";
import { AskRequest, IDENTITY_KEY, IMPLEMENTATION, LONGEST_TIMEOUT_MS } from "./extensions.ts";

export type CallContext = ToolContext & Pick<TurnChannel, "emit">;

const MAX_TOOLS = 1000;
const MAX_RESPONSE_BYTES = 16 * 1024 * 1024;
const GOODBYE_MS = 1000;
const Pages = ElicitRequestURLParamsSchema.array().min(1).max(8);

/** Node's own fetch gives up on a server that is silent for five minutes, whatever the tool's time-out. */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: MAX_RESPONSE_BYTES });
const patientFetch = ((url, init) => fetch(url, { ...(init as RequestInit), dispatcher }) as unknown) as FetchLike;

/** The server has forgotten this session, so it did not run the call. */
export class SessionLost extends Error {}

/** A session with a remote MCP server. It carries one call at a time, so whatever the server asks belongs to that call. */
export class Connection {
  readonly #server: McpServer;
  readonly #client = new Client(IMPLEMENTATION, { capabilities: { elicitation: { form: {}, url: {} } } });
  readonly #transport: StreamableHTTPClientTransport;
  /** Withdraws the card for each of the server's open requests. */
  readonly #asking = new Map<RequestId, AbortController>();
  #context?: CallContext;
  #cancelled = false;

  constructor(server: McpServer) {
    this.#server = server;
    this.#transport = new StreamableHTTPClientTransport(new URL(server.url), {
      fetch: patientFetch,
      requestInit: { headers: server.headers },
    });
    this.#client.setRequestHandler(AskRequest, async ({ params }, { requestId }) => {
      using asking = this.#untilWithdrawn(requestId);
      return { ...((await this.#context?.askCard(params, asking)) ?? { status: "cancelled" }) };
    });
    this.#client.setRequestHandler(ElicitRequestSchema, async ({ params }, { requestId }) => {
      using asking = this.#untilWithdrawn(requestId);
      return (await this.#elicit(params, asking.signal)) as ElicitResult;
    });
    // SDK 1.32 overlooks the cancellation of request 0, which is a server's first.
    this.#client.setNotificationHandler(CancelledNotificationSchema, ({ params }) =>
      this.#asking.get(params.requestId ?? "")?.abort(),
    );
  }

  open(): Promise<void> {
    return this.#explained(this.#client.connect(this.#transport));
  }

  async listTools(): Promise<ListedTool[]> {
    const tools: ListedTool[] = [];
    let cursor: string | undefined;
    do {
      const request = this.#client.request({ method: "tools/list", params: { cursor } }, ListToolsResultSchema);
      const page = await this.#explained(request);
      tools.push(...page.tools);
      if (tools.length > MAX_TOOLS) throw new Error(`it lists more than ${MAX_TOOLS} tools`);
      cursor = page.nextCursor;
    } while (cursor);
    // These may be called only as tasks, which this client does not offer.
    return tools.filter(({ execution }) => execution?.taskSupport !== "required");
  }

  async call(name: string, input: JsonObject, context: CallContext): Promise<CallToolResult> {
    const params = { name, arguments: input, _meta: { [IDENTITY_KEY]: context.identity } };
    const send = async (): Promise<CallToolResult> => {
      // The SDK never stops listening to a signal, and would cancel a call that has long finished.
      const cancel = new AbortController();
      using _cancelling = onAbort(context.signal, () => cancel.abort("The call was cancelled."));
      return await this.#client.request({ method: "tools/call", params }, CallToolResultSchema, {
        signal: cancel.signal,
        timeout: LONGEST_TIMEOUT_MS,
        onprogress: ({ message }) => message && context.progress(message),
      });
    };
    this.#context = context;
    try {
      const result = send().catch(async (error: unknown) =>
        (await this.#visitPages(error)) ? send() : Promise.reject(error),
      );
      return await this.#explained(Promise.race([result, this.#serverGone()]));
    } finally {
      this.#context = this.#client.onerror = undefined;
      this.#cancelled = context.signal.aborted;
    }
  }

  /** Never rejects. */
  async close(): Promise<void> {
    // A cancellation may be on its way, and closing would cut it off.
    if (this.#cancelled) await setTimeout(GOODBYE_MS, undefined, { ref: false });
    await abortable(this.#transport.terminateSession(), AbortSignal.timeout(GOODBYE_MS)).catch(() => {});
    await this.#client.close();
  }

  #untilWithdrawn(requestId: RequestId): Disposable & { readonly signal: AbortSignal } {
    const asking = new AbortController();
    this.#asking.set(requestId, asking);
    return { signal: asking.signal, [Symbol.dispose]: () => void this.#asking.delete(requestId) };
  }

  async #elicit(request: Elicitation, signal?: AbortSignal): Promise<ElicitationResult> {
    const context = this.#context;
    return context ? elicit({ ask: context.askCard, emit: context.emit }, request, { signal }) : { action: "cancel" };
  }

  /** A server may refuse a call until someone has been to its pages, say to sign in. Says whether someone has. */
  async #visitPages(refusal: unknown): Promise<boolean> {
    if (!(refusal instanceof UrlElicitationRequiredError)) return false;
    const pages = Pages.safeParse(refusal.elicitations).data;
    for (const page of pages ?? []) if ((await this.#elicit(page)).action !== "accept") return false;
    return pages !== undefined;
  }

  /** When a reply's stream breaks, the SDK reports it and goes on waiting. */
  #serverGone(): Promise<never> {
    const gone = deferred<never>();
    this.#client.onerror = ({ message }) => {
      if (message.startsWith("SSE stream disconnected"))
        this.#client.ping().catch(() => gone.reject(new Error("the connection broke")));
    };
    return gone.promise;
  }

  /** These errors reach the agent, so they must not repeat a header, as a server's refusal may. */
  async #explained<Value>(work: Promise<Value>): Promise<Value> {
    try {
      return await work;
    } catch (error) {
      if (error instanceof StreamableHTTPError && (error.code ?? 0) > 0) {
        // The specification says 404 for an unknown session; many servers say 400.
        const isLost = this.#transport.sessionId && (error.code === 404 || error.code === 400);
        throw new (isLost ? SessionLost : Error)(`it answered HTTP ${error.code}`);
      }
      const secrets = Object.values(this.#server.headers ?? {}).flatMap((value) => value.match(/\S{6,}/g) ?? []);
      const message = messageOf((error instanceof TypeError && error.cause) || error) || "it cannot be reached";
      throw new Error(publicMessage(secrets.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), message)));
    }
  }
}
