import type { z } from "zod";
import { Failure, messageOf } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import { compileJsonSchema } from "./json-schema.ts";
import { type Checked, fromZod, isZod, jsonSchemaOf } from "./schema.ts";

export interface OutputContract {
  readonly jsonSchema: JsonObject;
  /** To add to the prompt of a runtime that has no support of its own. */
  readonly instructions: string;
  /** The value of the runtime's own `output` if there is one, else of the text. Throws `output_invalid`. */
  parse(reply: { readonly text: string; readonly output?: unknown }): unknown;
}

/** Throws `invalid_request` for a bad schema. */
export function compileOutputSchema(schema: JsonObject | z.ZodType): OutputContract {
  const jsonSchema = isZod(schema) ? jsonSchemaOf(schema, "outputSchema") : schema;
  const check = isZod(schema)
    ? (value: unknown): Checked => fromZod(schema.safeParse(value))
    : compileJsonSchema(schema, "outputSchema");
  return {
    jsonSchema,
    instructions:
      "Your final message must be one JSON value that is valid against this JSON Schema, with no other text:\n" +
      JSON.stringify(jsonSchema),
    parse({ text, output }): unknown {
      const checked = check(output === undefined ? parseJson(text) : output);
      if (checked.ok) return checked.value;
      throw new Failure("output_invalid", `The reply does not match outputSchema: ${checked.problem}`);
    },
  };
}

function parseJson(text: string): unknown {
  const json = unfenced(text).trim();
  if (!json) throw new Failure("output_invalid", "The reply is empty, and outputSchema asks for JSON.");
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw new Failure("output_invalid", `The reply is not JSON: ${messageOf(cause)}`, { cause });
  }
}

/** JSON has no line that starts with a backtick, so such lines are fences. With several blocks, none is the answer. */
function unfenced(text: string): string {
  const [, block, ...rest] = text.split(/(?:^|\n)[ \t]*```[^\n]*/);
  return block !== undefined && rest.length === 1 ? block : text;
}
