import { createRequire } from "node:module";
import { createContext, Script } from "node:vm";
import type { Ajv, ErrorObject, Options, ValidateFunction } from "ajv";
import { DroverError, messageOf } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import { at, type Checked, failed } from "./schema.ts";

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
