import { Failure, type Quota } from "agent-drover/driver";
import type { Billing } from "../wire.ts";

export function quotaOf({ config }: Billing): Quota {
  const { creditUsagePercent: usedPercent, currentPeriod: period, prepaidBalance } = config ?? {};
  if (usedPercent === undefined) throw new Failure("quota_unavailable", "xAI reports no usage for this account.");
  const { start, end } = period ?? {};
  const windowMinutes = start && end && Math.round((end.getTime() - start.getTime()) / 60_000);
  return {
    // Past the allowance, an account goes on with the credits that it bought.
    limitReached: usedPercent >= 100 && !prepaidBalance?.val,
    windows: [{ usedPercent, windowMinutes, resetsAt: end?.toISOString() }],
  };
}
