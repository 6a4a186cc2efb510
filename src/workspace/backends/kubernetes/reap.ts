import { z } from "zod";
import type { Kubectl } from "./kubectl.ts";
import { WORKSPACE_LABEL } from "./manifest.ts";
import { Pod } from "./pod.ts";
import { hasEnded, PodStatus } from "./status.ts";

/** Twice the longest that any replica waits for a pod to start. */
const ABANDONED_AFTER_MS = 60 * 60_000;

const Pods = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ namespace: z.string(), name: z.string(), uid: z.string(), creationTimestamp: z.string() }),
      status: PodStatus,
    }),
  ),
});

/**
 * Removes the pods that no replica can be using. It need not know which replicas live: the agent's container ends
 * with its bridge, and the bridge with its owner.
 */
export async function reap(kubectl: Kubectl, now: number = Date.now()): Promise<void> {
  const listed = await kubectl.run(["get", "pods", `--selector=${WORKSPACE_LABEL}`, "--output=json"]);
  for (const { metadata, status } of Pods.parse(JSON.parse(listed)).items) {
    const abandoned = status.phase === "Pending" && now - Date.parse(metadata.creationTimestamp) > ABANDONED_AFTER_MS;
    if (abandoned || hasEnded(status)) await new Pod(kubectl, metadata).requestRemoval();
  }
}
