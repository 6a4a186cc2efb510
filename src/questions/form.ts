import { z } from "zod";
import { compileJsonSchema } from "../policy/json-schema.ts";
import { fromZod } from "../policy/schema.ts";
import type { Answer, Question } from "../port/decisions.ts";
import type { JsonObject } from "../port/json.ts";
import { buildQuestions, type QuestionDraft } from "./build.ts";

export interface Form {
  readonly questions: Question[];
  /** The form's content, from checked answers. */
  fill(answers: readonly Answer[]): JsonObject;
}

const MAX_FIELDS = 100;
const MAX_CHOICES = 1000;

const Scalar = z.union([z.string(), z.number(), z.boolean()]);
const Titled = z.object({ const: Scalar, title: z.string().nullish(), description: z.string().nullish() });
const Choices = z.object({
  enum: z.array(Scalar).min(1).max(MAX_CHOICES).nullish(),
  enumNames: z.array(z.string()).nullish(),
  oneOf: z.array(Titled).min(1).max(MAX_CHOICES).nullish(),
  anyOf: z.array(Titled).min(1).max(MAX_CHOICES).nullish(),
});
const target = { questionId: z.string().nullish() };
const Property = Choices.extend({
  type: z.enum(["string", "number", "integer", "boolean", "array"]).optional(),
  title: z.string().nullish(),
  description: z.string().nullish(),
  items: Choices.nullish(),
  _meta: z
    .object({
      // Codex's convention, on its own protocol and over ACP.
      codex: z.object({ ...target, isOtherAnswer: z.boolean().nullish(), isSecret: z.boolean().nullish() }).nullish(),
      // Claude Code's, over ACP.
      _askUserQuestionCustomAnswer: z.object({ ...target, isCustomAnswer: z.boolean().nullish() }).nullish(),
    })
    .nullish(),
}).loose();
type Property = z.infer<typeof Property>;

const FormSchema = z.object({
  type: z.literal("object").optional(),
  properties: z.record(z.string(), Property).nullish(),
  required: z.array(z.string()).nullish(),
});

const CONSTRAINTS = (
  "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format minItems maxItems " +
  "const default"
).split(" ");

interface Field {
  readonly name: string;
  readonly property: Property;
  readonly choices?: readonly z.infer<typeof Titled>[];
  /** The field that takes this select's free text. */
  other?: Field;
}

/** Reads the flat JSON Schema of an MCP or ACP form. Throws, with the reason, if no card can show it. */
export function readForm(requestedSchema: unknown, message: string): Form {
  const schema = fromZod(FormSchema.safeParse(requestedSchema ?? {}));
  if (!schema.ok) throw new Error(schema.problem);
  const properties = Object.entries(schema.value.properties ?? {});
  if (properties.length > MAX_FIELDS) throw new Error(`it has more than ${MAX_FIELDS} fields`);

  const required = new Set(schema.value.required);
  const fields = foldOtherAnswers(properties.map(fieldOf), required);
  const questions = buildQuestions(
    fields.map((field) => draftOf(field, required.has(field.name), fields.length === 1 ? message : undefined)),
  );
  return {
    questions,
    fill: (answers) =>
      Object.fromEntries(fields.flatMap((field, index) => entriesOf(field, questions[index], answers[index]))),
  };
}

function fieldOf([name, property]: [string, Property]): Field {
  const source = property.type === "array" ? property.items : property;
  const choices =
    source?.oneOf ??
    source?.anyOf ??
    source?.enum?.map((value, index) => ({ const: value, title: source.enumNames?.[index] }));
  if (!choices && (property.type ?? "array") === "array") throw new Error(`${name} has no simple type and no choices`);
  return { name, property, choices };
}

/** A select and its "other" field are one question, unless the form needs a value in either. */
function foldOtherAnswers(fields: readonly Field[], required: ReadonlySet<string>): Field[] {
  return fields.filter((field) => {
    const { codex, _askUserQuestionCustomAnswer: claude } = field.property._meta ?? {};
    const selectName = (codex?.isOtherAnswer && codex.questionId) || (claude?.isCustomAnswer && claude.questionId);
    const select = fields.find(({ name, choices, other }) => name === selectName && choices && !other);
    const isText = field.property.type === "string" && !field.choices;
    if (!select || !isText || required.has(select.name) || required.has(field.name)) return true;
    select.other = field;
    return false;
  });
}

function draftOf({ name, property, choices, other }: Field, required: boolean, message?: string): QuestionDraft {
  const { type, title, description } = property;
  const secret = isSecret(property) || (other && isSecret(other.property));
  const keywords = CONSTRAINTS.filter((keyword) => property[keyword] != null)
    .filter((keyword) => !(secret && keyword === "default"))
    // A choice is checked by its label, to which the rules for its value do not apply.
    .filter((keyword) => !choices || /Items$|^default$/.test(keyword));
  const constraints = Object.fromEntries(keywords.map((keyword) => [keyword, property[keyword]]));
  if (type === "integer" && !choices) constraints.type = "integer";
  const isConstrained = Object.keys(constraints).length > 0;
  // A bad constraint must refuse the form now, not every answer later.
  if (isConstrained) compileJsonSchema(constraints, name);
  return {
    header: description ? title : undefined,
    text: description || title || message || name,
    kind: type === "boolean" ? "boolean" : type === "number" || type === "integer" ? "number" : "text",
    options: choices?.map((choice) => ({
      label: choice.title || String(choice.const),
      description: choice.description,
    })),
    multiSelect: type === "array",
    allowCustom: other !== undefined,
    required: required && property.default == null,
    secret,
    constraints: isConstrained ? constraints : undefined,
  };
}

function isSecret(property: Property): boolean {
  return property._meta?.codex?.isSecret === true || property.format === "password" || property.writeOnly === true;
}

function entriesOf(
  { name, property, choices, other }: Field,
  question?: Question,
  answer?: Answer,
): [string, unknown][] {
  if (!answer || answer.skipped) return property.default == null ? [] : [[name, property.default]];
  if (!choices) return [[name, answer.value ?? answer.text]];
  const values = choices
    .filter((_choice, index) => answer.optionIds?.includes(question?.options?.[index]?.id ?? ""))
    .map((choice) => choice.const);
  const entries: [string, unknown][] = [];
  if (values.length > 0) entries.push([name, property.type === "array" ? values : values[0]]);
  if (other && answer.text) entries.push([other.name, answer.text]);
  return entries;
}
