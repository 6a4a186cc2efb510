import {
  defineTool,
  type MountedTool,
  type ThreadContext,
  type Tool,
  type ToolMount,
  toolResult,
} from "agent-drover/driver";

/** One of the host's tools. The gateway runs it, and checks it once more. */
export interface HostTool extends Tool {
  readonly eventName: string;
  /** The turn is suspended for its approval, where the gateway would hold it. */
  readonly asks: boolean;
}

/** A tool whose name is one of `ownTools` gets the mount's name in front. */
export async function listHostTools(
  { tools: mount, planMode }: ThreadContext,
  ownTools: readonly Tool[],
): Promise<HostTool[]> {
  if (!mount) return [];
  const offered = (await mount.list()).filter(({ policy }) => policy !== "deny");
  return offered.map((mounted) => {
    const tool = toHostTool(mount, mounted, mounted.policy === "ask" || (planMode && mounted.permission !== "read"));
    return ownTools.some(({ name }) => name === tool.name) ? { ...tool, name: `${mount.name}_${tool.name}` } : tool;
  });
}

function toHostTool(mount: ToolMount, mounted: MountedTool, asks: boolean): HostTool {
  const { name, eventName, description, inputSchema, permission, parallel = false } = mounted;
  return {
    name,
    eventName,
    description,
    inputSchema,
    permission,
    parallel,
    asks,
    idempotent: false,
    timeoutMs: mount.timeoutMs,
    parse: async (value) => (asks ? checkAhead(mounted, value) : { ok: true, value }),
    async run(input, { toolCallId, signal }): Promise<unknown> {
      const { text, isError } = await mount.call({ toolCallId, toolName: name, input }, { signal, approved: asks });
      return toolResult({ forModel: text, isError });
    },
  };
}

/** Nobody should be asked about a call that the schema refuses. A schema that we cannot read is left to the gateway. */
async function checkAhead({ name, inputSchema, permission }: MountedTool, value: unknown): ReturnType<Tool["parse"]> {
  try {
    return await defineTool({ name, description: name, input: inputSchema, permission, run: () => {} }).parse(value);
  } catch {
    return { ok: true, value };
  }
}
