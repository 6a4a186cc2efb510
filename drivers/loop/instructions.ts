import { limitText, messageOf, type PromptInput, readFileIfPresent, type ThreadContext } from "agent-drover/driver";
import type { PromptBlock } from "./agent/index.ts";

/** The first that exists is used. */
const PROJECT_FILES = ["AGENTS.md", "CLAUDE.md"];
const MAX_PROJECT_FILE_BYTES = 1024 * 1024;
const PROJECT_LIMIT = { maxBytes: 64 * 1024, maxLines: 5000 };

const PLAN_MODE =
  "Plan mode is on. Change nothing: read, ask what you need to know, and then call propose_plan. " +
  "Edits, and commands that could change anything, are refused.";

/** The system message of a turn. What stays the same from turn to turn comes first. */
export async function instructionsFor(input: PromptInput): Promise<PromptBlock[]> {
  const { thread } = input;
  return [
    { name: "role", priority: 1, text: roleText(thread) },
    { name: "agent", priority: 2, text: thread.agent.instructions ?? "" },
    { name: "project", priority: 3, text: await projectInstructions(input) },
    { name: "plan", dynamic: true, text: thread.planMode ? PLAN_MODE : "" },
  ];
}

function roleText({ agent }: ThreadContext): string {
  return (
    `You are a coding agent working on the project in ${agent.workspace.root}. Use your tools to look and to act, ` +
    "read a file before you change it, and check your work. If a call is denied, do not try to reach the same end " +
    "another way. When you are done, say briefly what you did." +
    (agent.workspace.networkOpen ? "" : " The workspace has no network.")
  );
}

async function projectInstructions({ thread: { agent }, emit }: PromptInput): Promise<string> {
  if (agent.projectConfig === "none") return "";
  const texts = await Promise.all(
    PROJECT_FILES.map(async (name) => {
      try {
        const text = await readFileIfPresent(
          agent.workspace,
          `${agent.workspace.root}/${name}`,
          MAX_PROJECT_FILE_BYTES,
        );
        return text && `The project's ${name} says:\n${limitText(text.toString(), PROJECT_LIMIT)}`;
      } catch (error) {
        emit({
          type: "runtime_notice",
          code: "instructions_unreadable",
          message: `${name} was left out: ${messageOf(error)}`,
        });
        return undefined;
      }
    }),
  );
  return texts.find(Boolean) ?? "";
}
