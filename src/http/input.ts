import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { Operation } from "../api/operation.ts";
import { hasJsonBody } from "../api/routes.ts";
import { DroverError } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";

/** An operation's input, gathered from the path and from the query or the body. */
export function readInput(request: FastifyRequest, operation: Operation): JsonObject {
  const params = request.params as JsonObject;
  if (hasJsonBody(request.method)) return { ...parseBody(request.body), ...params };
  const query = Object.entries({ ...(request.query as JsonObject), ...resumption(request, operation) });
  return {
    ...Object.fromEntries(query.map(([name, text]) => [name, typed(operation.input.shape[name], text)])),
    ...params,
  };
}

/** The header wins, because an `EventSource` that reconnects sends it along with its first URL. */
function resumption({ headers }: FastifyRequest, { kind, input }: Operation): JsonObject {
  const after = headers["last-event-id"];
  return after && kind === "feed" && "after" in input.shape ? { after } : {};
}

export function parseBody(body: unknown): JsonObject {
  const text = body instanceof Buffer ? new TextDecoder().decode(body) : "";
  let value: unknown;
  try {
    value = text.trim() ? JSON.parse(text) : {};
  } catch (cause) {
    // V8's own message quotes the text around the fault, which may be a key.
    const position = /position \d+/.exec(String(cause));
    throw new DroverError("invalid_request", `The body is not valid JSON${position ? ` (at ${position[0]})` : ""}.`);
  }
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value as JsonObject;
  throw new DroverError("invalid_request", "The body must be a JSON object.");
}

/** A query holds only text. What does not look like the field's type stays text, for the schema to refuse. */
function typed(field: z.core.$ZodType | undefined, text: unknown): unknown {
  if (field instanceof z.ZodOptional || field instanceof z.ZodDefault) return typed(field.unwrap(), text);
  if (field instanceof z.ZodArray) return [text].flat().flatMap((list) => String(list).split(","));
  if (field instanceof z.ZodBoolean && (text === "true" || text === "false")) return text === "true";
  return field instanceof z.ZodNumber && /^-?\d+(\.\d+)?$/.test(String(text)) ? Number(text) : text;
}
