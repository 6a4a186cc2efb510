import { createRequire } from "node:module";
import { Ajv2020 } from "ajv/dist/2020.js";

/** The unstable schema is the stable one with `session/fork` and a prompt's usage. */
export const schema = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v1/schema.unstable.json");

const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(schema, "acp");
const named = (side: string, kind: RegExp) =>
  Object.keys(schema.$defs).filter((name) => schema.$defs[name]["x-side"] === side && kind.test(name));
const calls = new Map(named("agent", /(Request|Notification)$/).map((name) => [schema.$defs[name]["x-method"], name]));
const replies = named("client", /Response$/);

/** The names that a definition gives to fields, in any of its variants. */
export function fieldsOf(definition): string[] {
  if (definition.$ref) return fieldsOf(schema.$defs[definition.$ref.split("/").pop()]);
  const parts = [definition.allOf, definition.anyOf, definition.oneOf].flatMap((list) => list ?? []);
  return [...Object.keys(definition.properties ?? {}), ...parts.flatMap(fieldsOf)];
}

/** What is wrong with a message that the client sent, if anything. ACP allows unknown fields; we send none. */
export function driftOf({ method, params, result, error }): string | undefined {
  if (error) return undefined;
  const value = method ? params : result;
  const fits = (name: string | undefined) =>
    name &&
    ajv.validate(`acp#/$defs/${name}`, value) &&
    Object.keys(value).every((field) => fieldsOf(schema.$defs[name]).includes(field));
  const known = method ? fits(calls.get(method)) : replies.some(fits);
  return known ? undefined : `${method ?? "A reply"} does not fit ACP: ${JSON.stringify(value)}`;
}
