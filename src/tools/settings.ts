import { z } from "zod";
import { Verdict } from "../policy/rules.ts";
import { ToolName, ToolTimeout } from "./tool.ts";

export const AgentTool = z
  .union([ToolName, z.strictObject({ name: ToolName, policy: Verdict.optional() })])
  .describe("A registered tool. With no `policy`, a `read` tool runs unasked and any other needs approval.");
export type AgentTool = z.infer<typeof AgentTool>;

export const McpServer = z
  .strictObject({
    name: z
      .string()
      .regex(/^[A-Za-z\d][A-Za-z\d-]*(?:_[A-Za-z\d-]+)*$/, "Expected letters, digits, `-` and single `_`")
      .max(24)
      .describe("Its tools are `name.tool` in events and rules."),
    url: z
      .url({ protocol: /^https?$/ })
      .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), "Expected no user name or password: put them in `headers`")
      .describe("A Streamable HTTP endpoint. The host calls it, so the workspace needs no network."),
    headers: z
      .record(
        z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "Expected a header name"),
        z
          .string()
          .trim()
          .regex(/^[\t\x20-\x7e]*$/, "Expected printable ASCII"),
      )
      .optional()
      .describe("Sent with every request. They never enter the workspace."),
    policy: Verdict.optional().describe("Default: tools that the server marks read-only run unasked; others ask."),
    toolPolicies: z.record(z.string(), Verdict).optional().describe("By the server's own tool names; over `policy`."),
    timeoutMs: ToolTimeout.optional().describe("For each call. Default: one minute."),
  })
  .describe("A remote MCP server whose tools the agent may use.");
export type McpServer = z.infer<typeof McpServer>;

export const McpServers = z
  .array(McpServer)
  .max(32)
  .refine((servers) => new Set(servers.map(({ name }) => name)).size === servers.length, "Expected distinct names");
