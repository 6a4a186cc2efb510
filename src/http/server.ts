import fastify, { type FastifyReply } from "fastify";
import type { Host } from "../host/host.ts";
import { DroverError, messageOf } from "../port/errors.ts";
import { type Logger, silentLogger } from "../port/log.ts";
import { publicMessage } from "../port/public-message.ts";
import { bearerIdentity } from "./auth.ts";
import { problemOf } from "./problem.ts";
import { addOperationRoutes } from "./routes.ts";

const MAX_BODY_BYTES = 64 * 1024 * 1024;

export interface ListenOptions {
  /** The operator's bearer token, which may do everything. */
  readonly token: string;
  /** Default: any free one. */
  readonly port?: number;
  /** Default: 127.0.0.1. */
  readonly host?: string;
  readonly log?: Logger;
}

export interface HttpServer {
  readonly url: string;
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
    return reply.code(problem.status).type("application/problem+json").send(problem);
  };

  const app = fastify({
    bodyLimit: MAX_BODY_BYTES,
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true },
    frameworkErrors: (error, _request, reply) => void refuse(error, reply),
  });
  // A body is JSON whatever it is labelled: `curl -d` calls it a form. With no cookies, that opens no cross-site request.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.setErrorHandler((error, _request, reply) => refuse(error, reply));
  app.setNotFoundHandler(({ method, url }, reply) =>
    refuse(new DroverError("not_found", `There is no route ${method} ${url.split("?")[0]}. See /openapi.json.`), reply),
  );

  let document: object | undefined;
  app.get("/healthz", async () => ({ status: "ok" }));
  app.get("/openapi.json", async () => (document ??= (await import("./openapi.ts")).openApiDocument()));
  await app.register(async (api) => addOperationRoutes(api, { host, identify, log }));

  try {
    return { url: await app.listen({ port, host: address }), close: () => app.close() };
  } catch (cause) {
    throw new DroverError("invalid_config", `Cannot listen on ${address}, port ${port}: ${messageOf(cause)}.`, {
      cause,
    });
  }
}
