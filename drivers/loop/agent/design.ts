import { Budget, DroverError } from "agent-drover/driver";
import { z } from "zod";
import { findLimitProblems, type Limits } from "../kernel/index.ts";
import { type AgentOptions, DEFAULT_LIMITS } from "./options.ts";
import { approverOf, type Policy } from "./policy.ts";
import { buildStages, type Stages } from "./stages.ts";

/** An agent's options, checked and compiled once. */
export interface Design {
  readonly id: string;
  readonly options: AgentOptions;
  readonly limits: Limits;
  readonly stages: Stages;
  readonly approver?: Policy;
}

const reaction = z.enum(["feedback", "abort"]).optional();

/** The options in which a slip would silently loosen a limit. */
const Guarded = z.object({
  budget: Budget.optional(),
  maxOutputTokens: z.int().positive().optional(),
  onDenial: reaction,
  onToolFailure: reaction,
});

export function designAgent(options: AgentOptions): Design {
  const given = Object.entries(options.limits ?? {}).filter(([, value]) => value !== undefined);
  const limits = { ...DEFAULT_LIMITS, ...Object.fromEntries(given) };
  const { error } = Guarded.safeParse(options);
  const problems = [...findLimitProblems(limits), ...(error ? [z.prettifyError(error)] : [])];
  if (problems.length > 0) throw new DroverError("invalid_config", `Invalid agent: ${problems.join("; ")}.`);

  const approver = options.approvals === undefined ? undefined : approverOf(options.approvals);
  return { id: options.id ?? "agent", options, limits, stages: buildStages(options), approver };
}
