import { defineTool, type Tool } from "agent-drover/driver";
import { z } from "zod";

const Question = z.object({
  text: z.string().trim().min(1),
  options: z.array(z.string().min(1)).max(20).nullish().describe("Leave out for a free answer."),
  multiSelect: z.boolean().nullish(),
  secret: z.boolean().nullish().describe("For a password or a key: the answer is shown to nobody else."),
});

const Input = z.object({ questions: z.array(Question).min(1).max(10) });

export function askUser(): Tool {
  return defineTool({
    name: "ask_user",
    description:
      "Asks the user and waits for the answers. Use it only for what you cannot find out or decide yourself.",
    input: Input,
    permission: "read",
    parallel: false,
    run: ({ questions }, { ask }) =>
      ask({ questions: questions.map((question) => ({ ...question, allowCustom: true })) }),
  });
}
