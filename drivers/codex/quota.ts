import { Failure, type Quota, type QuotaReader } from "agent-drover/driver";
import type { CodexSettings } from "./settings.ts";
import { leaseSignInServer, vendorRefused } from "./sign-in-server.ts";
import { RateLimits } from "./wire.ts";

export const quota: QuotaReader<CodexSettings> = {
  async read(agent, signal): Promise<Quota> {
    using lease = await leaseSignInServer(agent, signal);
    const reading = lease.client.server.request("account/rateLimits/read", undefined, { result: RateLimits, signal });
    return quotaOf(await reading.catch(vendorRefused("quota_unavailable")));
  },
};

export function quotaOf({ rateLimits, ordinaryUsageAllowed }: RateLimits): Quota {
  const { primary, secondary, rateLimitReachedType, spendControlReached } = rateLimits;
  const limitReached = Boolean(rateLimitReachedType || spendControlReached) || ordinaryUsageAllowed === false;
  const windows = [primary, secondary]
    .filter((window) => window !== null && window !== undefined)
    .map(({ usedPercent, windowDurationMins, resetsAt }) => ({
      usedPercent,
      windowMinutes: windowDurationMins ?? undefined,
      resetsAt: resetsAt ? new Date(resetsAt * 1000).toISOString() : undefined,
    }))
    .sort((left, right) => (left.windowMinutes ?? 0) - (right.windowMinutes ?? 0));
  if (windows.length === 0 && !limitReached)
    throw new Failure("quota_unavailable", "OpenAI reports no quota for this account.");
  return { limitReached, windows };
}
