import { z } from "zod";
import { compileJsonSchema } from "../policy/json-schema.ts";
import { type Checked, fromZod, isZod, jsonSchemaOf } from "../policy/schema.ts";
import type { Answer, DecisionOptions, Questionnaire, QuestionOutcome } from "../port/decisions.ts";
import { DroverError, messageOf } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import type { ToolPermission } from "../port/tool-mount.ts";
import type { QuestionDraft } from "../questions/build.ts";
import type { ToolIdentity } from "./identity.ts";

export interface ToolDefinition<Input> {
  readonly name: string;
  /** For the model: what the tool does, and when to use it. */
  readonly description: string;
  /** An object schema: zod, or JSON Schema. Default: no arguments. */
  readonly input?: z.ZodType<Input> | JsonObject;
  /** By default only a `read` tool runs unasked. */
  readonly permission: ToolPermission;
  /** The time spent waiting for a person does not count. Default: one minute. */
  readonly timeoutMs?: number;
  /** Whether `loop` may run it beside other calls. Default: only if it reads. */
  readonly parallel?: boolean;
  /** Whether a call that broke may be repeated. Default: only if it reads. */
  readonly idempotent?: boolean;
  /** A check beyond the schema, before anyone is asked. Return what is wrong, and the model is told. */
  validate?(input: Input): string | undefined | Promise<string | undefined>;
  /** Returns text, any JSON value, or a `toolResult`. The message of what it throws goes to the model. */
  run(input: Input, context: ToolContext): unknown;
}

export interface ToolContext {
  readonly toolCallId: string;
  readonly identity: ToolIdentity;
  /** Aborts on a time-out, when the agent gives up on the call, and when the turn ends. */
  readonly signal: AbortSignal;
  /** Shows a card of questions, and waits for a person. */
  ask(card: { readonly message?: string; readonly questions: readonly QuestionDraft[] }): Promise<ToolAnswers>;
  /** The same for a card that is already built, such as one with a `url`. A `signal` withdraws it. */
  askCard(card: Omit<Questionnaire, "toolCallId">, options?: Pick<DecisionOptions, "signal">): Promise<QuestionOutcome>;
  /** Shows people the next piece of the call's output. The model does not see it. */
  progress(text: string): void;
}

export type ToolAnswers =
  /** One for each question. `labels` is the answer in words: the chosen options, then any text or value. */
  | { readonly status: "submitted"; readonly answers: readonly (Answer & { readonly labels: string[] })[] }
  | Exclude<QuestionOutcome, { status: "submitted" }>;

export interface Tool extends Required<Omit<ToolDefinition<unknown>, "input" | "validate">> {
  readonly inputSchema: JsonObject;
  /** Turns a model's arguments into what `run` takes. Never rejects. */
  parse(input: unknown): Promise<Checked>;
}

/** Model endpoints take 64 characters, and runtimes put the mount's name in front. */
export const MAX_TOOL_NAME = 50;
export const DEFAULT_TOOL_TIMEOUT_MS = 60_000;

export const ToolName = z
  .string()
  .regex(/^[\w-]+$/, "Expected letters, digits, `_` and `-`")
  .max(MAX_TOOL_NAME);
export const Permission = z.enum(["read", "write", "exec", "external"] satisfies ToolPermission[]);
export const ToolTimeout = z.int().positive().max(86_400_000);

const callback = z.custom((value) => typeof value === "function", "Expected a function");
const Definition = z.strictObject({
  name: ToolName,
  description: z.string().trim().min(1),
  input: z.custom((value) => typeof value === "object" && value !== null, "Expected a schema").optional(),
  permission: Permission,
  timeoutMs: ToolTimeout.optional(),
  parallel: z.boolean().optional(),
  idempotent: z.boolean().optional(),
  validate: callback.optional(),
  run: callback,
});

/** Defines a tool for any runtime, for `loop` and for `serveTools`. Throws `invalid_request` for a bad definition. */
export function defineTool<Input = JsonObject>(definition: ToolDefinition<Input>): Tool {
  const { name, description, permission, input = z.object({}) } = definition;
  const checked = fromZod(Definition.safeParse(definition));
  if (!checked.ok) throw new DroverError("invalid_request", `The tool ${name} is badly defined: ${checked.problem}`);

  const what = `The input of the tool ${name}`;
  const inputSchema = isZod(input) ? jsonSchemaOf(input, what) : input;
  if (inputSchema.type !== "object") {
    throw new DroverError("invalid_request", `${what} must be an object schema, such as z.object({ ... }).`);
  }
  const check = isZod(input)
    ? async (value: unknown): Promise<Checked> => fromZod<unknown>(await input.safeParseAsync(value))
    : compileJsonSchema(input, what);
  return {
    name,
    description,
    permission,
    inputSchema,
    timeoutMs: definition.timeoutMs ?? DEFAULT_TOOL_TIMEOUT_MS,
    parallel: definition.parallel ?? permission === "read",
    idempotent: definition.idempotent ?? permission === "read",
    async parse(value): Promise<Checked> {
      try {
        const parsed = await check(value ?? {});
        const problem = parsed.ok && (await definition.validate?.(parsed.value as Input));
        return problem ? { ok: false, problem } : parsed;
      } catch (error) {
        return { ok: false, problem: messageOf(error) };
      }
    },
    run: (value, context) => definition.run(value as Input, context),
  };
}

/** Throws `invalid_config` if two tools have one name. */
export function toolsByName(tools: readonly Tool[]): Map<string, Tool> {
  const byName = new Map<string, Tool>();
  for (const tool of tools) {
    if (byName.has(tool.name)) throw new DroverError("invalid_config", `Two tools are named ${tool.name}.`);
    byName.set(tool.name, tool);
  }
  return byName;
}
