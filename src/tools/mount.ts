import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf } from "../port/errors.ts";
import type { Notice } from "../port/events.ts";
import type { Logger } from "../port/log.ts";
import type { MountedCall, MountedTool, ToolMount, ToolReply } from "../port/tool-mount.ts";
import type { OutputLimit } from "../turn/output-limit.ts";
import { type ActiveTurn, callTool } from "./call.ts";
import { Endpoint } from "./endpoint.ts";
import { newToolCallId } from "./execute.ts";
import { LONGEST_TIMEOUT_MS } from "./mcp/extensions.ts";
import type { ToolService } from "./mcp/server.ts";
import { byModelName, type Offer, shortDigest } from "./offer.ts";
import type { RemoteServer } from "./remote/remote-server.ts";
import { DEFAULT_TOOL_TIMEOUT_MS, type Tool } from "./tool.ts";

/** How a mount reaches its thread. */
export interface MountSite {
  /** A secret address inside the workspace. The site passes its requests to `handle`. */
  readonly url: string;
  activeTurn(): ActiveTurn | undefined;
}

export interface CallSettings {
  readonly log: Logger;
  readonly decisionTimeoutMs: number;
  readonly outputLimit: OutputLimit;
}

interface MountParts {
  readonly site: MountSite;
  readonly settings: CallSettings;
  readonly local: readonly Offer[];
  readonly remote: readonly RemoteServer[];
  /** Called once, with the promise of the mount's clean-up. */
  onDispose(closing: Promise<unknown>): void;
}

/** The CLI's time-out leaves room for this many cards in one call: its approval, and the tool's own questions. */
const CARDS_PER_CALL = 10;

/** One thread's tools. Disposing of it cancels its calls, and refuses later ones. */
export class Mount implements ToolMount, Disposable {
  readonly name = "drover";
  readonly url: string;
  readonly #parts: MountParts;
  readonly #calls = new Set<AbortController>();
  readonly #endpoint = new Endpoint({
    list: async (): Promise<Tool[]> => {
      await this.check();
      return this.#visible();
    },
    call: async ({ toolName, input, signal }): ReturnType<ToolService["call"]> => {
      const isUnknown = !this.#offers().has(toolName);
      return { ...(await this.call({ toolCallId: newToolCallId(), toolName, input }, { signal })), isUnknown };
    },
  });
  #disposed = false;

  constructor(parts: MountParts) {
    this.#parts = parts;
    this.url = parts.site.url;
  }

  handle(request: IncomingMessage, response: ServerResponse): void {
    this.#endpoint.handle(request, response).catch((error: unknown) => {
      this.#parts.settings.log.error({ error: messageOf(error) }, "The tool mount could not answer a request");
      response.destroy();
    });
  }

  get revision(): string {
    return shortDigest(this.#visible(), 16);
  }

  get timeoutMs(): number {
    const longestRun = Math.max(DEFAULT_TOOL_TIMEOUT_MS, ...this.#visible().map((tool) => tool.timeoutMs));
    return Math.min(longestRun + CARDS_PER_CALL * this.#parts.settings.decisionTimeoutMs, LONGEST_TIMEOUT_MS);
  }

  /** A notice for each remote server that cannot be listed. Await it before a turn: it brings `revision` up to date. */
  async check(): Promise<Notice[]> {
    return (await Promise.all(this.#parts.remote.map((server) => server.check()))).flat();
  }

  async list(): Promise<MountedTool[]> {
    await this.check();
    return [...this.#offers()].map(([name, { tool, policy }]) => {
      const { description, inputSchema, permission, parallel, idempotent } = tool;
      return { name, eventName: tool.name, description, inputSchema, permission, parallel, idempotent, policy };
    });
  }

  async call(call: MountedCall, { signal, approved }: Parameters<ToolMount["call"]>[1]): Promise<ToolReply> {
    const turn = this.#disposed ? undefined : this.#parts.site.activeTurn();
    if (!turn) return { isError: true, text: "Tools can be called only while a turn is running." };
    const unmounted = new AbortController();
    this.#calls.add(unmounted);
    try {
      const offer = this.#offers().get(call.toolName);
      return await callTool(call, {
        ...this.#parts.settings,
        turn,
        offer,
        approved,
        signals: [signal, unmounted.signal],
      });
    } finally {
      this.#calls.delete(unmounted);
    }
  }

  [Symbol.dispose](): void {
    if (this.#disposed) return;
    this.#disposed = true;
    for (const call of this.#calls) call.abort();
    this.#parts.onDispose(Promise.allSettled([this.#endpoint, ...this.#parts.remote].map((part) => part.close())));
  }

  #offers(): Map<string, Offer> {
    return byModelName([...this.#parts.local, ...this.#parts.remote.flatMap((server) => server.offers)]);
  }

  /** A model is not shown what it may never call. */
  #visible(): Tool[] {
    return [...this.#offers()].flatMap(([name, { tool, policy }]) => (policy === "deny" ? [] : { ...tool, name }));
  }
}
