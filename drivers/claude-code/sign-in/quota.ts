import { Failure, type Quota, type QuotaReader } from "agent-drover/driver";
import type { Settings } from "../settings.ts";
import { askVendor } from "./cli.ts";

const WINDOWS = [
  ["five_hour", 5 * 60],
  ["seven_day", 7 * 24 * 60],
] as const;

export const quota: QuotaReader<Settings> = {
  async read(agent, signal): Promise<Quota> {
    const { rate_limits: limits } = await askVendor(agent, signal);
    const windows = WINDOWS.flatMap(([name, windowMinutes]) => {
      const window = limits?.[name];
      return window
        ? [{ usedPercent: window.utilization, windowMinutes, resetsAt: window.resets_at ?? undefined }]
        : [];
    });
    if (windows.length === 0) throw new Failure("quota_unavailable", "Anthropic reports no quota for this account.");
    return { windows, limitReached: windows.some(({ usedPercent }) => usedPercent >= 100) };
  },
};
