import fc from "fast-check";
import { expect, test } from "vitest";
import { openApiDocument } from "../../src/http/openapi.ts";
import { startDrover } from "../support/drover.ts";
import { createPuppet, TOKEN } from "../support/puppet.ts";

const RUNS_PER_OPERATION = 25;
/** These name something outside the test, so they only get values that lead nowhere. */
const OUTWARD = new Set("backend baseUrl directory image mcpServers mounts network registries source url".split(" "));
/** These would only make the test wait. */
const SLOW = new Set(["wait", "timeoutSeconds", "setup", "limits"]);

const texts = [
  "",
  " ",
  "x",
  "\0",
  "\ud800",
  "../..",
  "a/b",
  "-rf",
  "%",
  "__proto__",
  "'; --",
  "é".repeat(300),
  "1e999",
];
const numbers = [0, 1, -1, 0.5, 2 ** 31, 2 ** 53, 1e308];
const junk = fc.constantFrom(null, true, [], {}, [[null]], JSON.parse('{"__proto__":{"x":1}}'), ...texts, ...numbers);

/** Mostly what the schema asks for, so that requests get past it, and sometimes anything. */
function valueFor(schema, known, field = "") {
  if (OUTWARD.has(field) || SLOW.has(field)) return fc.constantFrom(null, 0, {}, "\0");
  const variants = schema.anyOf ?? schema.oneOf;
  const fitting = () => {
    if (known[field]) return fc.constant(known[field]);
    if (variants) return fc.oneof(...variants.map((variant) => valueFor(variant, known)));
    if (schema.enum || "const" in schema) return fc.constantFrom(...(schema.enum ?? [schema.const]));
    if (schema.type === "array") return fc.array(valueFor(schema.items ?? {}, known), { maxLength: 2 });
    if (schema.properties) return objectFor(schema, known);
    if (schema.type === "string") return fc.constantFrom("x", "y", ...texts);
    if (schema.type === "boolean") return fc.boolean();
    return schema.type === "number" || schema.type === "integer" ? fc.constantFrom(1, 2, ...numbers) : junk;
  };
  return fc.oneof({ weight: 9, arbitrary: fitting() }, { weight: 1, arbitrary: junk });
}

function objectFor({ properties = {}, required = [] }, known) {
  const optional = Object.keys(properties).filter((name) => !required.includes(name));
  return fc
    .subarray(optional, { maxLength: Math.min(2, optional.length) })
    .chain((some) =>
      fc.record(
        Object.fromEntries([...required, ...some].map((name) => [name, valueFor(properties[name], known, name)])),
      ),
    );
}

test("no request made from the OpenAPI document gives a 500, or hangs", { timeout: 180_000 }, async () => {
  const done = async () => ({ stopReason: "end_turn", text: "Done." });
  const errors = [];
  const log = { debug() {}, info() {}, warn() {}, error: (fields) => errors.push(fields) };
  const drover = await startDrover({
    log,
    drivers: [createPuppet({ prompt: done, compaction: { compact: done } }).driver],
  });
  const { url } = await drover.listen({ token: TOKEN });
  const agent = await drover.createAgent({ runtime: "puppet", apiKey: "key" });
  const thread = await agent.createThread();
  const turn = await thread.prompt("Go");
  await turn.result();
  const { id: webhooks } = await drover.createWebhook({ url: `${url}/nowhere`, owner: "nobody" });
  const { workspaceId, credentialId } = agent;
  const ids = {
    workspaces: workspaceId,
    credentials: credentialId,
    agents: agent.id,
    threads: thread.id,
    turns: turn.id,
    webhooks,
  };
  const known = {
    runtime: "puppet",
    agentId: agent.id,
    threadId: thread.id,
    turnId: turn.id,
    workspaceId,
    credentialId,
  };

  const operations = Object.entries(openApiDocument().paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method })),
    )
    .sort((a, b) => Number(/^(delete|expire)/.test(a.operationId)) - Number(/^(delete|expire)/.test(b.operationId)));
  const statuses = [];
  for (const { path, method, parameters, requestBody, operationId } of operations) {
    const inQuery = parameters.filter((parameter) => parameter.in === "query");
    const query = {
      properties: Object.fromEntries(inQuery.map(({ name, schema }) => [name, schema])),
      required: inQuery.filter(({ required }) => required).map(({ name }) => name),
    };
    const requests = fc.tuple(
      valueFor({ type: "string" }, { id: ids[path.split("/")[2]] }, "id"),
      objectFor(query, known),
      valueFor(requestBody?.content["application/json"]?.schema ?? {}, known),
    );
    for (const [id, fields, body] of fc.sample(requests, { seed: 11, numRuns: RUNS_PER_OPERATION })) {
      const target = `${url}${path.replace(/\{\w+\}/g, new URLSearchParams({ "": id }).toString().slice(1))}?${new URLSearchParams(fields)}`;
      const response = await fetch(target, {
        method: method.toUpperCase(),
        headers: { authorization: `Bearer ${TOKEN}` },
        body: requestBody && JSON.stringify(body),
        signal: AbortSignal.timeout(30_000),
      });
      const reply = response.ok ? await response.body?.cancel() : await response.json();
      expect(response.status, JSON.stringify({ operationId, id, fields, body, reply, errors })).toBeLessThan(500);
      statuses.push(response.status);
    }
  }
  expect(statuses.filter((status) => status < 300).length).toBeGreaterThan(statuses.length / 5);
  expect(errors).toEqual([]);
});
