import { z } from "zod";

const Ending = z.object({ exitCode: z.int(), reason: z.string().optional(), message: z.string().optional() });
const Cause = z.object({ reason: z.string().optional(), message: z.string().optional() });

const ContainerStatus = z.object({
  name: z.string(),
  image: z.string(),
  state: z
    .object({ running: z.object({}).optional(), waiting: Cause.optional(), terminated: Ending.optional() })
    .default({}),
});

export const PodStatus = Cause.extend({
  phase: z.string().optional(),
  conditions: z.array(Cause.extend({ type: z.string(), status: z.string() })).default([]),
  initContainerStatuses: z.array(ContainerStatus).default([]),
  containerStatuses: z.array(ContainerStatus).default([]),
});
export type PodStatus = z.infer<typeof PodStatus>;

const PULL_FAILURES = /ErrImage|ImagePullBackOff|InvalidImageName|SignatureValidationFailed/;

export function isUp({ containerStatuses }: PodStatus): boolean {
  return containerStatuses.length > 0 && containerStatuses.every(({ state }) => state.running);
}

export function hasEnded({ phase, containerStatuses }: PodStatus): boolean {
  return phase === "Failed" || phase === "Succeeded" || containerStatuses.some(({ state }) => state.terminated);
}

export function ranOutOfMemory({ containerStatuses }: PodStatus): boolean {
  return containerStatuses.some(({ state }) => state.terminated?.reason === "OOMKilled");
}

/** Why waiting for the pod is of no use. */
export function faultOf(status: PodStatus): string | undefined {
  for (const { name, image, state } of [...status.initContainerStatuses, ...status.containerStatuses]) {
    const { reason = "", message = reason } = state.waiting ?? {};
    if (PULL_FAILURES.test(reason)) return `Cannot pull the image ${image}: ${message}`;
    if (reason.endsWith("Error")) return `Cannot start the container ${name}: ${message}`;
    const ending = state.terminated;
    if (ending?.exitCode) return `The container ${name} failed: ${ending.message ?? ending.reason}`;
  }
  return hasEnded(status) ? `The workspace's pod ended. ${status.message ?? ""}`.trim() : undefined;
}

/** Why the cluster ended it. A disruption that was called off stays among the conditions, as false. */
export function disruptionOf({ conditions, message }: PodStatus): string | undefined {
  return conditions.find(({ type, status }) => type === "DisruptionTarget" && status === "True")?.message ?? message;
}

/** What the scheduler lacks. A cluster may yet grow to supply it. */
export function unschedulable({ conditions }: PodStatus): string | undefined {
  const refusal = conditions.find(({ type, status }) => type === "PodScheduled" && status === "False");
  return refusal && `It cannot be scheduled: ${refusal.message}`;
}
