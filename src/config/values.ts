import { z } from "zod";
import { DroverError } from "../port/errors.ts";
import { resolvePath } from "../workspace/resolve-path.ts";
import { SETTING_NAMES, SETTINGS, type SettingName, type Settings, type ValueKinds } from "./settings.ts";

const SHOWN_CHARACTERS = 20;

export interface Source {
  read(name: SettingName): unknown;
  /** The setting as the person wrote it there, for an error. */
  describe(name: SettingName): string;
  /** What relative paths start from. */
  readonly directory: string;
}

/** The settings that one source gives. A blank value is no value: that is how a compose file leaves one out. */
export function readSettings({ read, describe, directory }: Source): Settings {
  const kinds = valueSchemas(directory);
  const entries = SETTING_NAMES.flatMap((name) => {
    const given = read(name);
    const value = typeof given === "string" ? given.trim() : given;
    if (value === undefined || value === null || value === "") return [];
    const { kind } = SETTINGS[name];
    const parsed = kinds[kind].safeParse(value);
    if (parsed.success) return [[name, parsed.data]];
    throw new DroverError(
      "invalid_config",
      `${describe(name)} must be ${EXPECTED[kind]}, but is ${sketch(value, kind)}.`,
    );
  });
  return Object.fromEntries(entries);
}

/** Only the start of it, and never a text: a secret may have slipped in. */
function sketch(value: unknown, kind: keyof ValueKinds): string {
  return kind === "text" || kind === "secret"
    ? `a ${typeof value}`
    : `${JSON.stringify(value)}`.slice(0, SHOWN_CHARACTERS);
}

const EXPECTED: Record<keyof ValueKinds, string> = {
  text: "text",
  secret: "text",
  path: "a path",
  port: "a number from 0 to 65535",
  count: "a whole number, 0 or more",
  switch: "true or false",
  list: "a list of text",
};

function valueSchemas(directory: string): { [Kind in keyof ValueKinds]: z.ZodType<ValueKinds[Kind]> } {
  const count = z.union([z.number(), z.string().regex(/^\d+$/).transform(Number)]).pipe(z.int().min(0));
  const commaSeparated = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));
  return {
    text: z.string(),
    secret: z.string(),
    path: z.string().transform((path) => resolvePath(path, directory)),
    port: count.refine((port) => port < 65_536),
    count,
    switch: z.union([z.boolean(), z.stringbool()]),
    list: z.union([z.array(z.string()), commaSeparated]),
  };
}
