import type { AddressInfo } from "node:net";
import fastify, { type FastifyReply } from "fastify";
import type { Host } from "../host/host.ts";
import { DroverError, messageOf } from "../port/errors.ts";
import { type Logger, silentLogger } from "../port/log.ts";
import { publicMessage } from "../port/public-message.ts";
import { bearerIdentity } from "./auth.ts";
import { addConsoleRoutes } from "./console.ts";
import { allowOrigins } from "./cors.ts";
import { Limits } from "./limits.ts";
import { addOperatingRoutes } from "./operating.ts";
import { problemOf } from "./problem.ts";
import { addOperationRoutes } from "./routes.ts";

export interface ListenOptions {
  /** The operator's bearer token, which may do everything. */
  readonly token: string;
  /** Default: any free one. */
  readonly port?: number;
  /** Default: 127.0.0.1. */
  readonly host?: string;
  /** For each scoped token. Default: 100. With 0 there is no limit. */
  readonly requestsPerSecond?: number;
  /** Origins whose pages may call the API, such as `https://app.example.com`. */
  readonly corsOrigins?: readonly string[];
  readonly log?: Logger;
}

export interface HttpServer {
  readonly url: string;
  readonly port: number;
  /** Drops every connection. Turns run on. */
  close(): Promise<void>;
}

export async function startServer(host: Host, options: ListenOptions): Promise<HttpServer> {
  const { token, port = 0, host: address = "127.0.0.1", log = silentLogger } = options;
  const identify = bearerIdentity(token, host.tokens);

  const refuse = (error: unknown, reply: FastifyReply): FastifyReply => {
    const problem = problemOf(error);
    if (problem.code === "internal" && !reply.raw.destroyed) {
      const stack = error instanceof Error ? error.stack : undefined;
      log.error(
        { route: reply.request.routeOptions.url, error: publicMessage(stack ?? messageOf(error)) },
        "A request failed",
      );
    }
    if (problem.code === "unauthorized") reply.header("www-authenticate", "Bearer");
    if (problem.code === "limit_reached") reply.header("retry-after", "1");
    return reply.code(problem.status).type("application/problem+json").send(problem);
  };

  const app = fastify({
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    schemaController: { compilersFactory: { buildValidator: noCompiler, buildSerializer: noCompiler } },
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true },
    frameworkErrors: (error, _request, reply) => void refuse(error, reply),
  });
  // Each route reads its own body, whatever it is labelled: `curl -d` calls JSON a form. With no cookies, that is safe.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", (_request, _body, done) => done(null));
  app.setErrorHandler((error, _request, reply) => refuse(error, reply));
  app.setNotFoundHandler(({ method, url }, reply) =>
    refuse(new DroverError("not_found", `There is no route ${method} ${url.split("?")[0]}. See /openapi.json.`), reply),
  );

  await allowOrigins(app, options.corsOrigins ?? []);
  addConsoleRoutes(app);
  let document: object | undefined;
  addOperatingRoutes(app, { host, identify });
  app.get("/openapi.json", async () => (document ??= (await import("./openapi.ts")).openApiDocument()));
  await app.register(async (api) =>
    addOperationRoutes(api, { host, identify, log, limits: new Limits(options.requestsPerSecond) }),
  );

  try {
    const url = await app.listen({ port, host: address });
    return { url, port: (app.server.address() as AddressInfo).port, close: () => app.close() };
  } catch (cause) {
    throw new DroverError("invalid_config", `Cannot listen on ${address}, port ${port}: ${messageOf(cause)}.`, {
      cause,
    });
  }
}

/** The operations check their own input. Given no compilers, Fastify would load its own at every start. */
function noCompiler(): never {
  throw new Error("Drover's routes have no Fastify schemas.");
}
