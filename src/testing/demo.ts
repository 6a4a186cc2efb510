import { setTimeout as delay } from "node:timers/promises";
import type { ModelReply, ModelScript } from "./model/types.ts";
import { type AgentScripting, answerAside, type ScriptedCalls } from "./scripting.ts";

const FILE = "DROVER_DEMO.md";
const HEADING = "# Drover demo";
const WORD_MS = 15;
const INTRODUCTION =
  "This is a scripted demo: the agent is real, but its model is a fixed script that ignores your prompt.";
const LOOK = `echo "Project: $PWD" && ls | head -n 20 && (grep -c '^${HEADING}$' ${FILE} 2>/dev/null | sed 's/^/Headings: /')`;

/** A script for trying Drover without a key. Each turn runs a command, then creates or edits `DROVER_DEMO.md`. */
export function demoScript(scripting: AgentScripting): ModelScript {
  const { calls } = scripting;
  return (request) => {
    const aside = answerAside(scripting, request, "The user tried Drover's scripted demo.");
    if (aside) return aside;
    if (!calls.exec) return { text: slowly(INTRODUCTION) };
    const [looked, changed] = request.toolResults;
    if (looked === undefined) {
      return { text: slowly(`${INTRODUCTION} First, a look at the project.`), toolCalls: [calls.exec(LOOK)] };
    }
    return (changed === undefined && changeFile(calls, looked)) || { text: slowly(conclusion(changed !== undefined)) };
  };
}

function changeFile({ write, edit }: ScriptedCalls, looked: string): ModelReply | undefined {
  const root = /Project: (\/[^\n\r"\\]*)/.exec(looked)?.[1];
  if (!root) return undefined;
  const path = `${root}/${FILE}`;
  const content = `${HEADING}\n- A demo turn ran at ${new Date().toISOString()}.`;
  const call = /Headings: [1-9]/.test(looked) ? edit?.(path, HEADING, content) : write?.(path, `${content}\n`);
  return call && { text: slowly(`Now a line for \`${FILE}\`.`), toolCalls: [call] };
}

function conclusion(triedFile: boolean): string {
  const file = triedFile ? `- to add a line to \`${FILE}\` in the project\n` : "";
  return (
    `**That was a scripted demo.** The script asked the agent:\n\n- to run a shell command in its workspace\n${file}\n` +
    "The tool calls show how it went. For real answers, create an agent with your own API key."
  );
}

/** Paces the words, so that a person sees them stream. */
async function* slowly(text: string): AsyncGenerator<string> {
  for (const word of text.split(/(?<=\s)/)) {
    yield word;
    await delay(WORD_MS);
  }
}
