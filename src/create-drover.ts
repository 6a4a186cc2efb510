import { embeddedTransport } from "./api/embedded.ts";
import { type Drover, droverHandle } from "./api/handles/drover.ts";
import { withBuiltinDrivers } from "./builtin-drivers.ts";
import { openHost } from "./host/host.ts";
import type { HostOptions } from "./host/options.ts";
import type { HttpServer, ListenOptions } from "./http/server.ts";

export type DroverOptions = HostOptions;

export interface EmbeddedDrover extends Drover, AsyncDisposable {
  /** Also serves this Drover over HTTP, until it or the server is closed. */
  listen(options: ListenOptions): Promise<HttpServer>;
}

/** Opens Drover in this process. Turns that a crash cut off are settled before it resolves. */
export async function createDrover(options: DroverOptions): Promise<EmbeddedDrover> {
  const host = await openHost({ ...options, drivers: withBuiltinDrivers(options.drivers) });
  const servers: HttpServer[] = [];

  // The host goes first, so that clients still get the ends of the turns that it interrupts.
  const close = async (): Promise<void> => {
    await host.close();
    await Promise.all(servers.map((server) => server.close()));
  };

  return {
    ...droverHandle(embeddedTransport(host)),
    listen: async (listenOptions) => {
      const { startServer } = await import("./http/server.ts");
      const server = await startServer(host, { log: options.log, ...listenOptions });
      servers.push(server);
      return server;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
