import type { CanonicalTools } from "../port/canonical-tools.ts";
import { DroverError } from "../port/errors.ts";
import { type CallSettings, Mount, type MountSite } from "./mount.ts";
import { type Offer, offer } from "./offer.ts";
import { Catalog } from "./remote/catalog.ts";
import { RemoteServer } from "./remote/remote-server.ts";
import type { AgentTool, McpServer } from "./settings.ts";
import { type Tool, toolsByName } from "./tool.ts";

export type { ActiveTurn } from "./call.ts";
export type { Mount } from "./mount.ts";

export interface MountOptions extends MountSite {
  readonly tools: readonly AgentTool[];
  readonly mcpServers: readonly McpServer[];
  /** For an agent that waits longer or shorter for a person than the gateway's default. */
  readonly decisionTimeoutMs?: number;
}

/** Rules, grants and plan mode go by a call's name, so a host tool named `search` would pass for one that only reads. */
const CANONICAL: Record<keyof CanonicalTools, true> = {
  ...{ exec: true, read: true, write: true, edit: true, apply_patch: true },
  ...{ search: true, web_search: true, web_fetch: true, agent: true },
};

/** Lends the host's tools, and those of remote MCP servers, to threads. */
export class ToolGateway {
  readonly #tools: ReadonlyMap<string, Tool>;
  readonly #settings: CallSettings;
  /** Each mount, with the keys of the catalogs that it uses. */
  readonly #mounts = new Map<Mount, readonly string[]>();
  readonly #catalogs = new Map<string, Catalog>();
  readonly #closing = new Set<Promise<unknown>>();

  constructor({ tools, ...settings }: CallSettings & { readonly tools: readonly Tool[] }) {
    const taken = tools.find(({ name }) => Object.hasOwn(CANONICAL, name));
    if (taken)
      throw new DroverError("invalid_config", `${taken.name} is the name of an agent's own tool. Rename yours.`);
    this.#tools = toolsByName(tools);
    this.#settings = settings;
  }

  /** Throws `invalid_request` for a tool that is not registered, or is named twice. */
  check(tools: readonly AgentTool[]): void {
    this.#offers(tools);
  }

  mount({ tools, mcpServers, decisionTimeoutMs = this.#settings.decisionTimeoutMs, ...site }: MountOptions): Mount {
    const local = this.#offers(tools);
    const remote = mcpServers.map(
      (server) => new RemoteServer(server, this.#catalogOf(server), (event) => site.activeTurn()?.emit(event)),
    );
    const onDispose = (closing: Promise<unknown>): void => this.#forget(mount, closing);
    const mount: Mount = new Mount({
      site,
      settings: { ...this.#settings, decisionTimeoutMs },
      local,
      remote,
      onDispose,
    });
    this.#mounts.set(mount, mcpServers.map(catalogKey));
    return mount;
  }

  async close(): Promise<void> {
    for (const mount of this.#mounts.keys()) mount[Symbol.dispose]();
    await Promise.all(this.#closing);
  }

  #offers(tools: readonly AgentTool[]): Offer[] {
    const entries = tools.map((entry) => (typeof entry === "string" ? { name: entry } : entry));
    return entries.map(({ name, policy }, index) => {
      const tool = this.#tools.get(name);
      if (!tool) {
        const known = [...this.#tools.keys()].join(", ") || "none";
        throw new DroverError("invalid_request", `No tool named ${name} is registered. Registered tools: ${known}.`);
      }
      if (entries.findIndex((entry) => entry.name === name) < index) {
        throw new DroverError("invalid_request", `The tool ${name} is listed twice.`);
      }
      return offer(tool, policy);
    });
  }

  #catalogOf(server: McpServer): Catalog {
    const key = catalogKey(server);
    const catalog = this.#catalogs.get(key) ?? new Catalog(server, this.#settings.log);
    this.#catalogs.set(key, catalog);
    return catalog;
  }

  #forget(mount: Mount, closing: Promise<unknown>): void {
    const keys = this.#mounts.get(mount) ?? [];
    this.#mounts.delete(mount);
    const unused = keys.filter((key) => ![...this.#mounts.values()].some((others) => others.includes(key)));
    const closed = Promise.all([closing, ...unused.map((key) => this.#catalogs.get(key)?.close())]);
    for (const key of unused) this.#catalogs.delete(key);
    this.#closing.add(closed);
    void closed.finally(() => this.#closing.delete(closed));
  }
}

/** Other headers may well be another tenant, with other tools. */
function catalogKey({ url, headers }: McpServer): string {
  return JSON.stringify([url, headers]);
}
