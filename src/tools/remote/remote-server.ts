import type { TurnChannel } from "../../port/context.ts";
import type { Notice } from "../../port/events.ts";
import { type Offer, offer } from "../offer.ts";
import type { McpServer } from "../settings.ts";
import type { Catalog } from "./catalog.ts";
import { remoteTool } from "./remote-tool.ts";
import { Sessions } from "./sessions.ts";

/** A remote server as one thread uses it. */
export class RemoteServer {
  readonly #server: McpServer;
  readonly #catalog: Catalog;
  readonly #emit: TurnChannel["emit"];
  readonly #sessions: Sessions;
  #known?: { readonly listed: Catalog["tools"]; readonly offers: Offer[] };

  constructor(server: McpServer, catalog: Catalog, emit: TurnChannel["emit"]) {
    this.#server = server;
    this.#catalog = catalog;
    this.#emit = emit;
    this.#sessions = new Sessions(server);
  }

  get offers(): readonly Offer[] {
    const listed = this.#catalog.tools;
    if (this.#known?.listed === listed) return this.#known.offers;
    const policies = new Map(Object.entries(this.#server.toolPolicies ?? {}));
    const offers = listed.map((entry) => {
      const tool = remoteTool(this.#server, entry, (input, context) =>
        this.#sessions.call(entry.name, input, { ...context, emit: this.#emit }),
      );
      return offer(tool, policies.get(entry.name) ?? this.#server.policy);
    });
    this.#known = { listed, offers };
    return offers;
  }

  async check(): Promise<Notice[]> {
    await this.#catalog.refresh();
    const [{ name }, { problem }] = [this.#server, this.#catalog];
    if (problem === undefined) return [];
    const message = `The tools of the MCP server ${name} are unavailable: ${problem}`;
    return [{ code: "tools_unavailable", message, args: { server: name } }];
  }

  close(): Promise<void> {
    return this.#sessions.close();
  }
}
