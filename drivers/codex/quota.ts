import { Failure, type Quota, type QuotaReader, RpcError } from "agent-drover/driver";
import type { CodexSettings } from "./settings.ts";
import { leaseSignInServer } from "./sign-in-server.ts";
import { RateLimits } from "./wire.ts";

export const quota: QuotaReader<CodexSettings> = {
  async read(agent, signal): Promise<Quota> {
    using lease = await leaseSignInServer(agent, signal);
    try {
      return quotaOf(
        await lease.client.server.request("account/rateLimits/read", undefined, { result: RateLimits, signal }),
      );
    } catch (error) {
      throw error instanceof RpcError ? new Failure("quota_unavailable", error.message, { cause: error }) : error;
    }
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
