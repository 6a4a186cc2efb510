import { z } from "zod";
import type { Operation } from "../api/operation.ts";
import { OPERATION_NAMES, type OperationName, operations } from "../api/operations/index.ts";
import { hasJsonBody, type Method, routeOf } from "../api/routes.ts";
import { StoredEvent } from "../port/events.ts";
import type { JsonObject } from "../port/json.ts";
import { Message } from "../port/messages.ts";
import { Usage } from "../port/usage.ts";
import { AgentRecord } from "../resources/agent.ts";
import { CredentialRecord } from "../resources/credential.ts";
import { DecisionRecord } from "../resources/decision.ts";
import { ThreadRecord } from "../resources/thread.ts";
import { TurnRecord } from "../resources/turn.ts";
import { WorkspaceRecord } from "../resources/workspace.ts";
import { VERSION } from "../version.ts";
import { ADAPTER_ROUTES, type AdapterRoute } from "./adapters.ts";
import { Problem } from "./problem.ts";

/** The schemas that get a name of their own, which client generators turn into types. */
const NAMED: Record<string, z.ZodType> = {
  Workspace: WorkspaceRecord,
  Credential: CredentialRecord,
  Agent: AgentRecord,
  Thread: ThreadRecord,
  Turn: TurnRecord,
  Decision: DecisionRecord,
  Event: StoredEvent,
  Message,
  Usage,
  Problem,
};

const BYTES = { "application/octet-stream": { schema: { type: "string", format: "binary" } } };

export function openApiDocument(): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const route of [...OPERATION_NAMES.map(operationRoute), ...Object.entries(ADAPTER_ROUTES).map(adapterRoute)]) {
    const template = route.path.replace(/:(\w+)/g, "{$1}");
    paths[template] = { ...paths[template], [route.method.toLowerCase()]: describeRoute(route) };
  }
  const schemas = Object.fromEntries(Object.entries(NAMED).map(([name, schema]) => [name, jsonSchema(schema, schema)]));
  return {
    openapi: "3.1.0",
    info: { title: "Drover", version: VERSION, license: { name: "MIT", identifier: "MIT" } },
    security: [{ bearer: [] }],
    paths,
    components: { schemas, securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
  };
}

interface Route extends Pick<Operation, "summary" | "input"> {
  readonly name: string;
  readonly method: Method;
  readonly path: string;
  readonly takesBytes?: boolean;
  readonly responses: JsonObject;
}

function operationRoute(name: OperationName): Route {
  const operation: Operation = operations[name];
  const responses = {
    ...describeReply(operation),
    ...(name === "startTurn" && describeReply(operations.followTurn)),
    ...(name === "followTurn" && { 204: { description: "The turn has no event after `Last-Event-ID`." } }),
    ...(name === "followInstall" && { 204: { description: "`Last-Event-ID` is that of the install's last state." } }),
  };
  return { ...operation, ...routeOf(name), name, takesBytes: operation.kind === "upload", responses };
}

function adapterRoute([name, route]: [string, AdapterRoute]): Route {
  const { 200: stream, 204: nothing } = route.replies;
  const responses = {
    200: { description: stream, content: { "text/event-stream": { schema: { type: "string" } } } },
    ...(nothing && { 204: { description: nothing } }),
  };
  return { ...route, name, responses };
}

function describeRoute({ name, method, path, summary, input, takesBytes, responses }: Route): JsonObject {
  const { properties = {}, required = [], ...rest } = jsonSchema(input);
  const hasBody = hasJsonBody(method);
  const inPath = (field: string): boolean => path.split("/").includes(`:${field}`);

  const parameters: JsonObject[] = Object.entries(properties)
    .filter(([field]) => inPath(field) || !hasBody)
    .map(([field, schema]) => ({
      name: field,
      in: inPath(field) ? "path" : "query",
      required: required.includes(field),
      schema,
    }));
  if (method === "POST") parameters.push({ name: "Idempotency-Key", in: "header", schema: { type: "string" } });
  if ("after" in properties) parameters.push({ name: "Last-Event-ID", in: "header", schema: { type: "string" } });

  const body = {
    ...rest,
    properties: Object.fromEntries(Object.entries(properties).filter(([field]) => !inPath(field))),
    required: required.filter((field) => !inPath(field)),
  };
  return {
    operationId: name,
    summary,
    tags: [path.split("/")[2]],
    parameters,
    ...(hasBody && {
      requestBody: { required: body.required.length > 0, content: { "application/json": { schema: body } } },
    }),
    ...(takesBytes && { requestBody: { required: true, content: BYTES } }),
    responses: {
      ...responses,
      default: { description: "An error.", content: { "application/problem+json": { schema: jsonSchema(Problem) } } },
    },
  };
}

function describeReply(operation: Operation): JsonObject {
  if (operation.kind === "download") return { 200: { description: "The bytes.", content: BYTES } };
  if (operation.kind === "upload") return { 204: { description: "Done." } };
  if (operation.kind === "feed") {
    const description = "Server-sent events. The `data` of each is one of these, as JSON.";
    return { 200: { description, content: { "text/event-stream": { schema: jsonSchema(operation.output) } } } };
  }
  const { status = 200, output } = operation;
  const content = status === 204 ? undefined : { "application/json": { schema: jsonSchema(output) } };
  return { [status]: { description: status === 202 ? "Accepted." : "Done.", content } };
}

/** A named schema becomes a reference, except where it is `defined`. Replies are left open to new fields. */
function jsonSchema(schema: z.ZodType, defined?: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override: ({ zodSchema, jsonSchema: written }) => {
      const name = Object.keys(NAMED).find((key) => NAMED[key] === (zodSchema as unknown) && NAMED[key] !== defined);
      if (!name) return;
      for (const keyword of Object.keys(written)) delete written[keyword];
      written.$ref = `#/components/schemas/${name}`;
    },
  });
  return converted;
}
