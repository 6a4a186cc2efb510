/** Checks the JSON that the kernel reads back. It imports no package, so it has this in place of a schema library. */

import { TOOL_STATUSES } from "./messages.ts";

/** Returns the paths of the parts of `value` that do not fit. */
export type Shape = (value: unknown, path: string) => string[];

export const text: Shape = leaf((value) => typeof value === "string");
export const number: Shape = leaf((value) => typeof value === "number");
export const count: Shape = leaf((value) => Number.isSafeInteger(value) && (value as number) >= 0);

export const toolCall: Shape = fields({ id: text, name: text });
export const toolMessage: Shape = fields({
  role: oneOf(["tool"]),
  callId: text,
  name: text,
  status: oneOf(TOOL_STATUSES),
  text,
});

export function oneOf(names: readonly unknown[]): Shape {
  return leaf((value) => names.includes(value));
}

export function optional(shape: Shape): Shape {
  return (value, path) => (value === undefined ? [] : shape(value, path));
}

export function listOf(item: Shape): Shape {
  return (value, path) =>
    Array.isArray(value) ? value.flatMap((each, index) => item(each, below(path, index))) : [path];
}

/** Fields that it does not name may hold anything. */
export function fields(shapes: Readonly<Record<string, Shape>>): Shape {
  const entries = Object.entries(shapes);
  return (value, path) =>
    typeof value === "object" && value !== null
      ? entries.flatMap(([name, shape]) => shape(Reflect.get(value, name), below(path, name)))
      : [path];
}

/** A tagged union. */
export function variants(tag: string, shapes: Readonly<Record<string, Shape>>): Shape {
  const byTag = new Map<unknown, Shape>(Object.entries(shapes));
  return (value, path) => byTag.get(Object(value)[tag])?.(value, path) ?? [below(path, tag)];
}

function leaf(fits: (value: unknown) => boolean): Shape {
  return (value, path) => (fits(value) ? [] : [path]);
}

function below(path: string, step: string | number): string {
  return path ? `${path}.${step}` : String(step);
}
