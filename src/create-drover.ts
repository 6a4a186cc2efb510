import { embeddedTransport } from "./api/embedded.ts";
import { type Drover, droverHandle } from "./api/handles/drover.ts";
import { Service } from "./api/service.ts";
import { withBuiltinDrivers } from "./builtin-drivers.ts";
import type { Host } from "./host/host.ts";
import type { HostOptions } from "./host/options.ts";
import type { HttpServer, ListenOptions } from "./http/server.ts";

export type DroverOptions = HostOptions;

export interface EmbeddedDrover extends Drover, AsyncDisposable {
  /** Also serves this Drover over HTTP, until it or the server is closed. */
  listen(options: ListenOptions): Promise<HttpServer>;
  /** Starts no more turns here, and resolves when the running ones have ended or the time is up. Then call `close`. */
  drain(options: { readonly timeoutMs: number }): Promise<void>;
}

interface Listener {
  readonly options: ListenOptions;
  server: HttpServer;
}

/** Opens Drover in this process. On SQLite, turns that a crash cut off are settled before it resolves. */
export async function createDrover(options: DroverOptions): Promise<EmbeddedDrover> {
  const listeners = new Set<Listener>();
  const serve = async (host: Host, listenOptions: ListenOptions): Promise<HttpServer> =>
    (await import("./http/server.ts")).startServer(host, { log: options.log, ...listenOptions });

  const service = await Service.open({ ...options, drivers: withBuiltinDrivers(options.drivers) }, async (host) => {
    for (const listener of listeners) {
      await listener.server.close();
      listener.server = await serve(host, { ...listener.options, port: listener.server.port });
    }
  });

  // The host goes first, so that clients still get the ends of the turns that it interrupts.
  const close = async (): Promise<void> => {
    await service.close();
    await Promise.all([...listeners].map(({ server }) => server.close()));
  };

  return {
    ...droverHandle(embeddedTransport(service)),
    async listen(listenOptions): Promise<HttpServer> {
      const listener = { options: listenOptions, server: await serve(service.host, listenOptions) };
      listeners.add(listener);
      return {
        ...listener.server,
        close: async () => void (listeners.delete(listener) && (await listener.server.close())),
      };
    },
    drain: ({ timeoutMs }) => service.host.lifecycle.drain(timeoutMs),
    close,
    [Symbol.asyncDispose]: close,
  };
}
