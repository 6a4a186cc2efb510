import { z } from "zod";
import { DroverError, messageOf } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";

export type Checked<Value = unknown> =
  | { readonly ok: true; readonly value: Value }
  /** `problem` names the place and the rule. It never quotes a value. */
  | { readonly ok: false; readonly problem: string };

const MAX_PROBLEMS = 5;

export function fromZod<Value>(parsed: z.ZodSafeParseResult<Value>): Checked<Value> {
  if (parsed.success) return { ok: true, value: parsed.data };
  return failed(parsed.error.issues.map(({ path, message }) => at(z.core.toDotPath(path), message)));
}

/** By its mark, not its class: the caller may have another copy of zod. */
export function isZod(schema: object): schema is z.ZodType {
  return "_zod" in schema;
}

/** What a model must write to satisfy `schema`. Throws `invalid_request` if JSON cannot express that. */
export function jsonSchemaOf(schema: z.ZodType, what: string): JsonObject {
  try {
    const { $schema: _dialect, ...jsonSchema } = z.toJSONSchema(schema, {
      io: "input",
      // zod drops unknown keys, so there is no use in writing them, and strict model endpoints insist on this.
      override: ({ jsonSchema: part }) => {
        if (part.type === "object" && part.properties) part.additionalProperties ??= false;
      },
    });
    return jsonSchema;
  } catch (cause) {
    throw new DroverError("invalid_request", `${what} has no JSON Schema form: ${messageOf(cause)}`, { cause });
  }
}

export function at(path: string, rule: string): string {
  return path ? `${path}: ${rule}` : rule;
}

export function failed(problems: readonly string[]): Checked<never> {
  const more = problems.length > MAX_PROBLEMS ? `; and ${problems.length - MAX_PROBLEMS} more` : "";
  return { ok: false, problem: problems.slice(0, MAX_PROBLEMS).join("; ") + more };
}
