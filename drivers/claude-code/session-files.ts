import {
  type AgentContext,
  directoriesIn,
  hasCode,
  JsonObject,
  parseJson,
  readFileIfPresent,
  removeAll,
  type SessionEraser,
} from "agent-drover/driver";
import type { Settings } from "./settings.ts";
import { State } from "./state.ts";

/** Each has an entry by a session's id. */
const BY_SESSION = ["file-history", "session-env", "tasks"];
const MAX_CHECKED_BYTES = 32 * 2 ** 20;

const PARENT = /\{"parentUuid":"([\w-]{36})"/g;
const UUID = /"uuid":"([\w-]{36})"/g;
/** The CLI appends its next record to a line that was cut short, so only parsing tells. Shorter lines are not worth it. */
const RECORD = /(?<![^\n])([^\n]{40}[^\n]*)/g;

export const erasure: SessionEraser<Settings> = {
  sessionsOf(stored): string[] {
    const { sessionId, forkOf } = State.parse(stored);
    return [sessionId, forkOf].filter((id) => id !== undefined);
  },

  async erase(agent, sessions): Promise<void> {
    // The directory beside a transcript has its sub-agents' transcripts and its long tool results.
    const names = sessions.flatMap((id) => [`${id}.jsonl`, id]);
    for (const project of await projectDirectories(agent)) await removeAll(agent.workspace, project, names);
    for (const name of BY_SESSION) await removeAll(agent.workspace, `${agent.home}/.claude/${name}`, sessions);
  },
};

/** Claude Code 2.1.358 drops what it cannot write, as on a full disk, and later resumes without it and without a word. */
export async function hasLostMessages(agent: AgentContext, { sessionId, forkOf, anchor }: State): Promise<boolean> {
  const id = sessionId ?? forkOf;
  if (!id || !anchor) return false;
  for (const project of await projectDirectories(agent)) {
    const transcript = await readFileIfPresent(agent.workspace, `${project}/${id}.jsonl`, MAX_CHECKED_BYTES).catch(
      (error: unknown) => (hasCode(error, "too_large") ? undefined : Promise.reject(error)),
    );
    if (transcript) return lacksMessages(transcript.toString("latin1"), anchor);
  }
  return false;
}

/** The latest message is missing, or a line was cut short and a message's parent is missing. A sound fork may lack a parent. */
export function lacksMessages(transcript: string, anchor: string): boolean {
  const captures = (pattern: RegExp): string[] => Array.from(transcript.matchAll(pattern), ([, found = ""]) => found);
  const present = new Set(captures(UUID));
  if (!present.has(anchor)) return true;
  if (captures(PARENT).every((parent) => present.has(parent))) return false;
  return captures(RECORD).some((line) => !parseJson(line, JsonObject));
}

/** One for each directory that the CLI has been started in. */
async function projectDirectories({ workspace, home }: AgentContext): Promise<string[]> {
  const projects = `${home}/.claude/projects`;
  return (await directoriesIn(workspace, projects)).map((name) => `${projects}/${name}`);
}
