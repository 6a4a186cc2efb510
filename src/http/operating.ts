import { context, propagation, ROOT_CONTEXT } from "@opentelemetry/api";
import type { FastifyInstance } from "fastify";
import type { Host } from "../host/host.ts";
import { DroverError } from "../port/errors.ts";
import { createMetrics } from "../telemetry/metrics.ts";
import type { Identify } from "./auth.ts";

/** What an operator's tools use: health, readiness, metrics, and the caller's trace. */
export function addOperatingRoutes(app: FastifyInstance, { host, identify }: { host: Host; identify: Identify }): void {
  const metrics = createMetrics(host.load);
  host.observers.add(metrics.observeTurn);
  app.addHook("onClose", async () => void host.observers.delete(metrics.observeTurn));
  app.addHook("onResponse", ({ method, routeOptions }, reply, done) => {
    if (routeOptions.url && !/text\/event-stream/.test(String(reply.raw.getHeader("content-type"))))
      metrics.observeRequest({ route: routeOptions.url, method, status: reply.statusCode }, reply.elapsedTime / 1000);
    done();
  });
  app.addHook("preHandler", ({ headers }, _reply, done) =>
    headers.traceparent ? context.with(propagation.extract(ROOT_CONTEXT, headers), done) : done(),
  );

  app.get("/healthz", async () => ({ status: "ok" }));
  app.get("/readyz", async () => {
    if (!host.lifecycle.isReady) throw new DroverError("closed", "This Drover is stopping, or has lost its database.");
    return { status: "ok" };
  });
  app.get("/metrics", async ({ headers }, reply) => {
    if (await identify(headers.authorization)) throw new DroverError("forbidden", "Metrics need the operator's token.");
    return reply.type(metrics.registry.contentType).send(await metrics.registry.metrics());
  });
}
