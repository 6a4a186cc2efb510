import { once } from "node:events";
import { z } from "zod";
import type { InputGuard } from "../../index.ts";
import { defineTool, type Tool, type ToolContext } from "../../tools/tool.ts";

export const MOUNT_NAME = "drover";

export const GUARDS: Record<string, InputGuard> = {
  polite: ({ text }) => (text.includes("rude") ? { reject: "Be polite." } : undefined),
};

export interface ToolUse {
  readonly text: string;
  readonly context: ToolContext;
}

/** The tools that the suite lends to agents. Each use is added to `uses`. */
export function hostTools(uses: ToolUse[]): Tool[] {
  const tool = (name: string, permission: Tool["permission"], run: (use: ToolUse) => unknown): Tool =>
    defineTool({
      name,
      permission,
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
    tool("unlock", "read", ({ text, context }) =>
      context.ask({ questions: [{ text, secret: true }] }).then(({ status }) => status),
    ),
  ];
}
