import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { pathToFileURL } from "node:url";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { DroverError, messageOf } from "../port/errors.ts";

/** A module's default export, or JSON, in which comments and trailing commas are fine. */
export async function readConfigFile(path: string): Promise<unknown> {
  try {
    if (!/^\.[cm]?[jt]s$/i.test(extname(path))) return parseJson(new TextDecoder().decode(await readFile(path)));
    const { default: config } = await import(pathToFileURL(path).href);
    if (config === undefined) throw new Error("it has no default export");
    return config;
  } catch (cause) {
    throw new DroverError("invalid_config", `Cannot read the config file ${path}: ${messageOf(cause)}.`, { cause });
  }
}

function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (!error) return value ?? {};
  const lines = text.slice(0, error.offset).split(/\r\n?|\n/);
  const place = `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
  throw new Error(`it is not JSON (${printParseErrorCode(error.error)} on ${place})`);
}
