import type { Quota, QuotaReader } from "agent-drover/driver";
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

function quotaOf({
  rateLimits: { primary, secondary, rateLimitReachedType },
  ordinaryUsageAllowed,
}: RateLimits): Quota {
  const windows = [primary, secondary]
    .filter((window) => window !== null && window !== undefined)
    .map(({ usedPercent, windowDurationMins, resetsAt }) => ({
      usedPercent,
      windowMinutes: windowDurationMins ?? undefined,
      resetsAt: resetsAt ? new Date(resetsAt * 1000).toISOString() : undefined,
    }));
  return { limitReached: Boolean(rateLimitReachedType) || ordinaryUsageAllowed === false, windows };
}
