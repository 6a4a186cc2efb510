import type { CallToolResult, ContentBlock, Tool as ListedTool } from "@modelcontextprotocol/sdk/types.js";
import { compileJsonSchema } from "../../policy/json-schema.ts";
import type { Checked } from "../../policy/schema.ts";
import { messageOf } from "../../port/errors.ts";
import type { JsonObject } from "../../port/json.ts";
import { SHOWN_KEY, Shown, TRAITS_KEY, Traits } from "../mcp/extensions.ts";
import { type ToolResult, toolResult } from "../result.ts";
import type { McpServer } from "../settings.ts";
import { DEFAULT_TOOL_TIMEOUT_MS, type Tool, type ToolContext } from "../tool.ts";

/** A remote server's tool as one of ours, named `server.tool`, so that the same executor runs both. */
export function remoteTool(
  server: McpServer,
  listed: ListedTool,
  call: (input: JsonObject, context: ToolContext) => Promise<CallToolResult>,
): Tool {
  const traits = Traits.safeParse(listed._meta?.[TRAITS_KEY]).data;
  const permission = traits?.permission ?? (listed.annotations?.readOnlyHint ? "read" : "external");
  let check: ((input: unknown) => Checked) | undefined;
  return {
    name: `${server.name}.${listed.name}`,
    description: listed.description ?? listed.title ?? listed.name,
    inputSchema: listed.inputSchema,
    permission,
    timeoutMs: server.timeoutMs ?? traits?.timeoutMs ?? DEFAULT_TOOL_TIMEOUT_MS,
    parallel: permission === "read",
    idempotent: listed.annotations?.idempotentHint ?? permission === "read",
    async parse(input): Promise<Checked> {
      check ??= checkOf(listed);
      return check(input ?? {});
    },
    run: (input, context) =>
      call(input as JsonObject, context).then(resultOf, (error: unknown) => {
        throw new Error(`The call to the MCP server ${server.name} failed: ${messageOf(error)}`);
      }),
  };
}

function checkOf({ name, inputSchema }: ListedTool): (input: unknown) => Checked {
  try {
    return compileJsonSchema(inputSchema, name);
  } catch {
    // The server may well understand a schema that we cannot, such as one with a pattern in Python's dialect.
    return compileJsonSchema({ type: "object" }, name);
  }
}

function resultOf({ content, structuredContent, isError, _meta }: CallToolResult): ToolResult {
  const { content: forUser, ref, metadata } = Shown.safeParse(_meta?.[SHOWN_KEY]).data ?? {};
  return toolResult({ forModel: content.map(textOf).join("\n") || structuredContent, forUser, ref, metadata, isError });
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource":
      return "text" in block.resource ? block.resource.text : `[binary resource left out: ${block.resource.uri}]`;
    case "resource_link":
      return `[${block.name}](${block.uri})`;
    default:
      return `[${block.mimeType} left out: tool results are text]`;
  }
}
