import { once } from "node:events";
import { z } from "zod";
import type { InputGuard } from "../../index.ts";
import type { QuestionDraft } from "../../questions/build.ts";
import { defineTool, type Tool, type ToolAnswers, type ToolContext } from "../../tools/tool.ts";

export const MOUNT_NAME = "drover";

/** The time-out of the tools that are to meet or outlast theirs. */
export const HASTY_MS = 200;

const SURVEY: QuestionDraft[] = [
  { text: "How many?", kind: "number" },
  { text: "Wrapped?", kind: "boolean" },
  { text: "Which colours?", options: ["red", "green", "blue"], multiSelect: true },
];

export const GUARDS: Record<string, InputGuard> = {
  polite: ({ text }) => (text.includes("rude") ? { reject: "Be polite." } : undefined),
};

export interface ToolUse {
  readonly text: string;
  readonly context: ToolContext;
}

/** The tools that the suite lends to agents. Each use is added to `uses`. */
export function hostTools(uses: ToolUse[]): Tool[] {
  const tool = (
    name: string,
    permission: Tool["permission"],
    run: (use: ToolUse) => unknown,
    timeoutMs?: number,
  ): Tool =>
    defineTool({
      name,
      permission,
      timeoutMs,
      validate: ({ text }) => (text ? undefined : "Say something."),
      description: `The conformance suite's ${name} tool.`,
      input: z.object({ text: z.string() }),
      run: ({ text }, context) => {
        uses.push({ text, context });
        return run({ text, context });
      },
    });
  return [
    tool("shout", "read", ({ text }) => text.toUpperCase()),
    tool("publish", "external", ({ text }) => text.toUpperCase()),
    tool("explode", "read", ({ text }) => Promise.reject(new Error(text.toUpperCase()))),
    tool("linger", "read", ({ context }) => once(context.signal, "abort")),
    tool("consult", "read", ({ text, context }) => context.ask({ questions: [{ text }] })),
    tool("unlock", "read", ({ text, context }) => context.ask({ questions: [{ text, secret: true }] }).then(inWords)),
    tool(
      "survey",
      "read",
      ({ text, context }) => context.ask({ message: text, questions: SURVEY }).then(inWords),
      HASTY_MS,
    ),
    tool("dawdle", "read", ({ context }) => once(context.signal, "abort"), HASTY_MS),
    tool("flood", "read", ({ text }) => `${text}\n`.repeat(100_000)),
  ];
}

function inWords(outcome: ToolAnswers): string {
  return outcome.status === "submitted" ? outcome.answers.map(({ labels }) => labels.join()).join(";") : outcome.status;
}
