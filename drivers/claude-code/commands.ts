import {
  type Command,
  type CommandCall,
  type CommandProvider,
  type CommandResult,
  commandUnavailable,
  type ThreadContext,
} from "agent-drover/driver";
import { z } from "zod";
import { readOffer } from "./offer.ts";
import { openSession, peekSession } from "./open.ts";
import type { Session } from "./session.ts";
import type { Settings } from "./settings.ts";
import type { SlashCommand } from "./wire.ts";

const OWN_COMMANDS: readonly Command[] = [
  { name: "status", kind: "read", description: "Show the native session, its model and how full its context is." },
  { name: "skills", kind: "read", description: "List the skills that can be run as commands." },
  { name: "mcp", kind: "read", description: "List the MCP servers and their tools." },
  { name: "compact", kind: "operation", description: "Summarize the conversation to free context." },
];

/** Of the CLI's own. The others would change what Drover sets, leave the session, or work on after the turn. */
const OFFERED_SKILLS = ["code-review", "security-review", "simplify", "verify"];
const OFFERED_COMMANDS = ["goal", "init", "recap", "context", "reload-skills"];

const ContextUsage = z.object({ model: z.string(), totalTokens: z.number(), maxTokens: z.number() });

/** A server's `config` is left out: it holds addresses and headers that may be secret. */
const McpStatus = z.object({
  mcpServers: z.array(
    z.object({ name: z.string(), status: z.string(), tools: z.array(z.object({ name: z.string() })).default([]) }),
  ),
});

export const commands: CommandProvider<Settings> = {
  async list(thread, signal): Promise<Command[]> {
    const session = peekSession(thread);
    const isCurrent = session?.projectConfig === thread.agent.projectConfig;
    const { commands } = isCurrent ? session : await readOffer(thread.agent, signal);
    return vocabulary(commands);
  },

  async read(thread, { name }, signal): Promise<CommandResult> {
    const reader = READERS.get(name);
    if (!reader) throw commandUnavailable(name);
    // Opening it anew could replace a process that a turn with an output schema is using.
    const session = peekSession(thread);
    if (session) return reader(session, thread);
    using lease = await openSession(thread, { signal });
    return await reader(lease.client, thread);
  },
};

/** Throws unless the process can run this as a turn. An unknown `/name` would reach the model as mere text. */
export function checkCommand({ name }: CommandCall, session: Session): void {
  if (vocabulary(session.commands).find((it) => it.name === name)?.kind !== "turn") throw commandUnavailable(name);
}

function vocabulary(native: readonly SlashCommand[]): Command[] {
  const offered = native.flatMap(({ name, aliases = [], description, argumentHint, builtin }): Command[] => {
    const skill = !builtin || OFFERED_SKILLS.includes(name);
    if (!skill && !OFFERED_COMMANDS.includes(name)) return [];
    const inputHint = argumentHint || undefined;
    return [name, ...aliases].map((it) => ({ name: it, kind: "turn", description, inputHint, skill }));
  });
  return [...OWN_COMMANDS, ...offered.filter(({ name }) => !OWN_COMMANDS.some((own) => own.name === name))];
}

const READERS = new Map([
  ["status", readStatus],
  ["skills", readSkills],
  ["mcp", readMcpServers],
]);

async function readStatus({ control }: Session, { state, permissionMode }: ThreadContext): Promise<CommandResult> {
  const usage = ContextUsage.parse(await control.request("get_context_usage", { detail: "summary" }));
  const { model, totalTokens: usedTokens, maxTokens } = usage;
  const data = { sessionId: state.sessionId, model, permissionMode, usedTokens, maxTokens };
  return { data, text: `Model: ${model}\nMode: ${permissionMode}\nContext: ${usedTokens} of ${maxTokens} tokens` };
}

async function readSkills(session: Session): Promise<CommandResult> {
  const skills = vocabulary(session.commands).flatMap(({ skill, name, description }) =>
    skill ? [{ name, description }] : [],
  );
  return { data: { skills }, text: skills.map(({ name, description }) => `${name}: ${description}`).join("\n") };
}

async function readMcpServers({ control }: Session): Promise<CommandResult> {
  const { mcpServers } = McpStatus.parse(await control.request("mcp_status"));
  const servers = mcpServers.map((server) => ({ ...server, tools: server.tools.map(({ name }) => name) }));
  const lines = servers.map(({ name, status, tools }) => `${name} (${status}): ${tools.join(", ")}`);
  return { data: { servers }, text: lines.join("\n") || "No MCP server is connected." };
}
