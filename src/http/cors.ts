import cors from "@fastify/cors";
import type { FastifyInstance } from "fastify";
import { DroverError } from "../port/errors.ts";

/** Lets pages of these origins call the API. They still need a token. */
export async function allowOrigins(app: FastifyInstance, origins: readonly string[]): Promise<void> {
  if (origins.length === 0) return;
  await app.register(cors, {
    origin: origins.map(originOf),
    methods: ["GET", "POST", "PUT", "PATCH", "DELETE"],
    exposedHeaders: ["content-location", "retry-after"],
    maxAge: 600,
  });
  // Streams write to the response themselves, and would go without what the plugin has set.
  app.addHook("onRequest", async (_request, reply) => {
    for (const [name, value] of Object.entries(reply.getHeaders())) if (value) reply.raw.setHeader(name, value);
  });
}

function originOf(given: string): string {
  const url = URL.parse(given.trim());
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/` && !url.host.includes("*"))
    return url.origin;
  throw new DroverError(
    "invalid_config",
    `corsOrigins takes origins such as https://app.example.com, and "${given}" is none.`,
  );
}
