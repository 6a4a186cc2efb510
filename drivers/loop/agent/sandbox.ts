import type { Ruling, Sandbox, ToolCall } from "../kernel/index.ts";
import type { Design } from "./design.ts";
import type { Run, ValidCall } from "./run.ts";

const ALLOW: Ruling = { verdict: "allow" };
const INVALID: Ruling = { verdict: "allow", reason: "The call is invalid, so it only gets an error." };

/** Validation, then the policy, then the approver. Each sees only what the one before let through. */
export function policySandbox({ options, stages, approver }: Design, run: Run): Sandbox {
  const { bounds = "", textGuard } = options;

  async function approve(call: ToolCall, valid: ValidCall): Promise<Ruling> {
    if (!approver) return ALLOW;
    run.reportCall("approval_requested", call);
    // Set first, since an approver that throws denies too.
    run.deniedBy = "approval_denied";
    const ruling = await approver(valid);
    if (ruling.verdict === "allow") run.reportCall("approval_granted", call);
    return ruling;
  }

  async function rule(call: ToolCall, then?: typeof approve): Promise<Ruling> {
    const checked = await run.check(call);
    if ("problem" in checked) return INVALID;
    run.deniedBy = "policy_denied";
    const ruling = await stages.policy(run, checked);
    if (!then || (ruling.verdict !== "allow" && ruling.verdict !== "ask")) return ruling;
    const approval = await then(call, checked);
    return approval.verdict === "allow" ? ruling : approval;
  }

  return {
    bounds: () => bounds,
    ruleOnCall: (call) => rule(call, approve),
    recheck: (call) => rule(call),
    ruleOnText: textGuard ? (text) => textGuard(text, run.info) : null,
  };
}
