import { defineTool, type Tool } from "agent-drover/driver";
import { z } from "zod";

export const PROPOSE_PLAN = "propose_plan";

/** In plan mode its call waits for approval, and that card shows the plan. So when it runs, plan mode is over. */
export function proposePlan(): Tool {
  return defineTool({
    name: PROPOSE_PLAN,
    description: "Only for plan mode: shows your plan to the user. If they approve it, plan mode ends.",
    input: z.object({ plan: z.string().trim().min(1).describe("In Markdown.") }),
    permission: "read",
    parallel: false,
    run: () => "Plan mode is off. Carry out the plan.",
  });
}
