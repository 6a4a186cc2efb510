import { z } from "zod";
import { DroverError } from "../port/errors.ts";
import { JsonObject } from "../port/json.ts";

const MAX_DEPTH = 64;
const MAX_METADATA_BYTES = 64 * 1024;
/** A prompt, a context or instructions: several times what the largest model can read. */
const MAX_TEXT_LENGTH = 8 * 1024 * 1024;

export const Text = z.string().max(MAX_TEXT_LENGTH);

/** A short name that is looked up and compared. */
export const Label = z
  .string()
  .min(1)
  .max(256)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must not hold control characters");

export const Id = Label;

export const Metadata = JsonObject.refine(
  (value) => JSON.stringify(value).length <= MAX_METADATA_BYTES,
  `must fit in ${MAX_METADATA_BYTES} bytes of JSON`,
).describe("Your own data. Drover keeps it and never reads it.");

/** What a caller may put on any resource. */
export const labelFields = {
  owner: Label.optional().describe("Whose it is, in your own terms. It is inherited from the resource above."),
  externalId: Label.optional().describe("Your own id for it, unique among its kind."),
  metadata: Metadata.optional(),
};
export type Labels = z.infer<z.ZodObject<typeof labelFields>>;

export const labelPatchFields = patchFields({ externalId: labelFields.externalId, metadata: labelFields.metadata });

export const resourceFields = {
  id: z.string(),
  ...labelFields,
  metadata: JsonObject,
  createdAt: z.string(),
  updatedAt: z.string(),
};

export const ById = z.strictObject({ id: Id });

export const ByIdAwaited = ById.extend({
  wait: z.number().min(0).max(3600).default(0).describe("Seconds to wait for its end."),
});

export const pageFields = {
  limit: z.int().min(1).max(200).default(50),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, "must be a nextCursor from an earlier page")
    .optional(),
  order: z.enum(["asc", "desc"]).default("asc").describe("By time of creation."),
};

export const listFields = { ...pageFields, owner: Label.optional(), externalId: Label.optional() };

export interface Page<Item> {
  items: Item[];
  /** Absent on the last page. */
  nextCursor?: string;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.string().optional() });
}

type PatchFields<Shape extends Record<string, z.ZodType>> = {
  [Key in keyof Shape]: z.ZodOptional<z.ZodNullable<Shape[Key]>>;
};

/** In a patch, a field that is left out stays as it is, and `null` clears it. The fields must have no defaults. */
export function patchFields<Shape extends Record<string, z.ZodType>>(shape: Shape): PatchFields<Shape> {
  const entries = Object.entries(shape).map(([key, field]) => [key, field.nullable().optional()]);
  return Object.fromEntries(entries);
}

export type Patch<Value> = { [Key in keyof Value]?: Value[Key] | null };

export function applyPatch<Value extends object>(current: Value, patch: Patch<NoInfer<Value>>): Value {
  const given = Object.entries(patch).filter(([, value]) => value !== undefined);
  const merged = Object.entries({ ...current, ...Object.fromEntries(given) });
  return Object.fromEntries(merged.filter(([, value]) => value !== null)) as Value;
}

/** Checks what a caller sent, and names each field that is wrong. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  what = "request",
): z.output<Schema> {
  if (deeperThan(input, MAX_DEPTH)) {
    throw new DroverError("invalid_request", `Invalid ${what}. It nests deeper than ${MAX_DEPTH} levels.`);
  }
  const parsed = schema.safeParse(input, { error: (issue) => (issue.input === undefined ? "is required" : undefined) });
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues
    .slice(0, 10)
    .map(({ path, message }) => ({ field: z.core.toDotPath(path), message }));
  const problems = issues.map(({ field, message }) => (field ? `${field}: ${message}` : message));
  throw new DroverError("invalid_request", `Invalid ${what}. ${problems.join("; ")}.`, { details: { issues } });
}

function deeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((child) => deeperThan(child, depth - 1));
}
