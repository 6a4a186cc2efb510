import {
  type Command,
  type CommandCall,
  type CommandProvider,
  type CommandResult,
  commandUnavailable,
} from "agent-drover/driver";
import { type AppServer, leaseAppServer } from "./app-server.ts";
import { literal } from "./input.ts";
import type { Session } from "./session.ts";
import { inspectSession } from "./sessions.ts";
import type { CodexAgent, CodexSettings, CodexThread } from "./settings.ts";
import { contextOf } from "./usage.ts";
import { McpServer, type Skill, Skills, type UserInput } from "./wire.ts";

/** The app server has no slash commands, so the vocabulary is the driver's. */
const BUILT_IN: readonly Command[] = [
  { name: "status", kind: "read", description: "Show the native thread, its model and its use of tokens." },
  { name: "skills", kind: "read", description: "List the skills that Codex can use." },
  { name: "mcp", kind: "read", description: "List the MCP servers and their tools." },
  { name: "compact", kind: "operation", description: "Summarize the conversation to free context." },
  { name: "review", kind: "turn", description: "Review the uncommitted changes.", inputHint: "what to review instead" },
  {
    name: "goal",
    kind: "turn",
    description: "Work on until an objective is met.",
    inputHint: 'an objective, or "resume"',
  },
];

export const commands: CommandProvider<CodexSettings> = {
  async list({ agent }, signal): Promise<Command[]> {
    using lease = await leaseAppServer(agent, signal);
    const skills = await listSkills(lease.client, agent);
    return [
      ...BUILT_IN,
      ...skills
        .filter((skill) => !BUILT_IN.some(({ name }) => name === skill.name))
        .map(({ name, description }): Command => ({ name, description, kind: "turn", skill: true })),
    ];
  },

  async read(thread, { name }, signal): Promise<CommandResult> {
    const reader = READERS.get(name);
    if (!reader) throw commandUnavailable(name);
    return inspectSession(thread, signal, (session) => reader(session, thread));
  },
};

/** What to send for a review or a skill. */
export async function commandInput(session: Session, { name, args = "" }: CommandCall): Promise<UserInput[]> {
  if (name === "review") return literal(reviewPrompt(args.trim()));
  const skills = await listSkills(session.thread.server, session.context.agent);
  const skill = skills.find((candidate) => candidate.name === name);
  if (!skill) throw commandUnavailable(name);
  return [{ type: "skill", name, path: skill.path }, ...literal(`$${name} ${args}`.trim())];
}

/** Not `review/start`: in Codex 0.177 that reviewer runs its commands unasked, whatever the thread's policy. */
function reviewPrompt(subject: string): string {
  return [
    `Review this: ${subject || "the uncommitted changes in the repository, whether staged, unstaged or untracked."}`,
    "Change no file. Report the faults that the author would want to mend, the gravest first, each with its file and line " +
      "and the case in which it shows. If you find none, say so.",
  ].join("\n\n");
}

const READERS = new Map([
  ["status", readStatus],
  ["skills", readSkills],
  ["mcp", readMcpServers],
]);

async function readStatus({ thread: native, state, turn }: Session, thread: CodexThread): Promise<CommandResult> {
  const data = {
    threadId: state.threadId,
    model: thread.model ?? (await native.server.defaultModel()),
    status: turn ? "active" : "idle",
    totalTokens: native.usage?.total.totalTokens,
    ...(native.usage && contextOf(native.usage)),
  };
  return { data, text: lines(Object.entries(data).filter(([, value]) => value !== undefined)) };
}

async function readSkills({ thread: { server } }: Session, { agent }: CodexThread): Promise<CommandResult> {
  const skills = (await listSkills(server, agent)).map(({ name, description, scope }) => ({
    name,
    description,
    scope,
  }));
  return { data: { skills }, text: lines(skills.map(({ name, description }) => [name, description])) };
}

async function readMcpServers({ thread: { server, id } }: Session): Promise<CommandResult> {
  const listed = await server.list("mcpServerStatus/list", { threadId: id, detail: "toolsAndAuthOnly" }, McpServer);
  const servers = listed.map(({ name, tools, toolsError }) => ({ name, tools: Object.keys(tools), error: toolsError }));
  return { data: { servers }, text: lines(servers.map(({ name, tools, error }) => [name, error ?? tools.join(", ")])) };
}

async function listSkills(server: AppServer, { workspace, projectConfig }: CodexAgent): Promise<Skill[]> {
  const { data } = await server.request(
    "skills/list",
    { cwds: [workspace.root], forceReload: true },
    { result: Skills },
  );
  const skills = data.flatMap((entry) => entry.skills);
  return skills.filter(({ enabled, scope }) => enabled && !(scope === "repo" && projectConfig === "none"));
}

function lines(rows: readonly (readonly unknown[])[]): string {
  return rows.map((row) => row.join(": ")).join("\n") || "None.";
}
