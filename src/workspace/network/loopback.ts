import { randomBytes } from "node:crypto";
import { createServer, type RequestListener, type Server } from "node:http";
import type { Duplex } from "node:stream";
import { disposable } from "../activity.ts";
import type { EgressProxy } from "./egress.ts";

/** The host's server behind a workspace's one loopback port. It listens on nothing: connections come over the bridge. */
export class Loopback {
  readonly origin: string;
  readonly #server: Server;
  readonly #mounts = new Map<string, RequestListener>();

  constructor(port: number, egress: EgressProxy) {
    this.origin = `http://127.0.0.1:${port}`;
    this.#server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) => {
      // A client that ignores NO_PROXY sends even this port's own requests in a proxy's form.
      const target = request.url?.startsWith(`${this.origin}/`) ? request.url.slice(this.origin.length) : request.url;
      const [, secret, rest = ""] = /^\/([^/?]*)\/?(.*)$/.exec(target ?? "") ?? [];
      if (secret === undefined) return void egress.forward(request, response);
      const handler = this.#mounts.get(secret);
      if (!handler) return void response.writeHead(404).end();
      request.url = `/${rest}`;
      handler(request, response);
    });
    this.#server.on("connect", (request, connection, head) => void egress.tunnel(request, connection, head));
  }

  accept(connection: Duplex): void {
    this.#server.emit("connection", connection);
  }

  mount(handler: RequestListener): { readonly url: string } & Disposable {
    const secret = randomBytes(16).toString("hex");
    this.#mounts.set(secret, handler);
    return { url: `${this.origin}/${secret}`, ...disposable(() => this.#mounts.delete(secret)) };
  }
}
