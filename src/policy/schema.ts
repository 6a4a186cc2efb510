import { createRequire } from "node:module";
import { createContext, Script } from "node:vm";
import type { Ajv, ErrorObject, Options, ValidateFunction } from "ajv";
import { z } from "zod";
import { DroverError, messageOf } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";

export type Checked<Value = unknown> =
  | { readonly ok: true; readonly value: Value }
  /** `problem` names the place and the rule. It never quotes a value. */
  | { readonly ok: false; readonly problem: string };

const MAX_PROBLEMS = 5;
const PATTERN_TIMEOUT_MS = 1000;

/** Makes the check for a JSON Schema of draft 7, 2019-09 or 2020-12. Throws `invalid_request` for a bad schema. */
export function compileJsonSchema(schema: JsonObject, what: string): (value: unknown) => Checked {
  let validate: ValidateFunction;
  try {
    validate = compile(schema);
  } catch (cause) {
    throw new DroverError("invalid_request", `${what} is not a valid JSON Schema: ${messageOf(cause)}`, { cause });
  }
  const hasPatterns = JSON.stringify(schema).includes('"pattern');
  return (value) => {
    try {
      if (hasPatterns ? withinTime(() => validate(value)) : validate(value)) return { ok: true, value };
      return failed((validate.errors ?? []).map(describeError));
    } catch (error) {
      return failed([`it could not be checked (${messageOf(error)})`]);
    }
  };
}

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

const require = createRequire(import.meta.url);
const AJV_OPTIONS: Options = { strict: false, logger: false, allErrors: true, ownProperties: true };
const DIALECTS = { "2020-12": "ajv/dist/2020.js", "2019-09": "ajv/dist/2019.js", "draft-0": "ajv" };
const metaCheckers = new Map<string, Ajv>();

/** A schema that names no dialect is read as the newest one in which it is valid. */
function compile({ $schema, $async: _async, ...schema }: JsonObject): ValidateFunction {
  const named = Object.entries(DIALECTS).find(([mark]) => String($schema).includes(mark))?.[1];
  let problem: string | undefined;
  for (const module of named ? [named] : Object.values(DIALECTS)) {
    // Loaded on first use: ajv would add tens of milliseconds to every start.
    const Dialect: typeof Ajv = require(module).default;
    const checker = metaCheckers.get(module) ?? new Dialect(AJV_OPTIONS);
    metaCheckers.set(module, checker);
    if (checker.validateSchema(schema)) {
      // An instance keeps all that it compiles, and every `$id`, so each schema gets its own.
      const ajv = new Dialect({ ...AJV_OPTIONS, meta: false, validateSchema: false });
      require("ajv-formats")(ajv);
      return ajv.compile(schema);
    }
    problem ??= checker.errors?.slice(0, 1).map(describeError).join();
  }
  throw new Error(problem);
}

let stopwatch: { script: Script; context: { work?: () => boolean } } | undefined;

/** A pattern from a stranger may backtrack for ever, and only a script's time-out can stop a running expression. */
function withinTime(work: () => boolean): boolean {
  stopwatch ??= { script: new Script("work()"), context: createContext() };
  stopwatch.context.work = work;
  return stopwatch.script.runInContext(stopwatch.context, { timeout: PATTERN_TIMEOUT_MS });
}

function describeError({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues;
  const rule = detail === undefined ? `${message}` : `${message} (${JSON.stringify(detail)})`;
  return at(instancePath.slice(1).replaceAll("/", "."), rule);
}

function at(path: string, rule: string): string {
  return path ? `${path}: ${rule}` : rule;
}

function failed(problems: readonly string[]): Checked<never> {
  const more = problems.length > MAX_PROBLEMS ? `; and ${problems.length - MAX_PROBLEMS} more` : "";
  return { ok: false, problem: problems.slice(0, MAX_PROBLEMS).join("; ") + more };
}
