import { compileOutputSchema, type JsonObject } from "agent-drover/driver";

/** For the CLI's StructuredOutput tool. A tool's input must be an object, and its schema must not name a later draft. */
export function nativeSchema(schema: JsonObject | undefined): JsonObject | undefined {
  return schema?.type === "object" ? { ...schema, $schema: undefined } : undefined;
}

/** Claude Code 2.1.358 silently leaves that tool out if the schema has a keyword that draft 7 lacks. */
export function outputInstructions(schema: JsonObject): string {
  const { instructions } = compileOutputSchema(schema);
  return `If you have a StructuredOutput tool, give your answer through it. If not: ${instructions}`;
}
