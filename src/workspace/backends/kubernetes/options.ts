import { z } from "zod";
import { Limits } from "../../spec.ts";

const Name = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/, "Expected a Kubernetes name");
const Namespace = Name.max(63).regex(/^[^.]*$/, "Expected no dot");
/** Checked here, since the cluster would drop a misspelt field and so tolerate more than was meant. */
const Toleration = z
  .strictObject({
    key: z.string(),
    operator: z.string(),
    value: z.string(),
    effect: z.string(),
    tolerationSeconds: z.int(),
  })
  .partial();
const Resources = Limits.omit({ processes: true }).required();

export const KubernetesOptions = z.strictObject({
  namespace: Namespace.default("drover-workspaces").describe("Where the pods and claims go. Keep nothing else in it."),
  image: z.string().trim().min(1).describe("The workspace image, where the cluster can pull it."),
  context: z.string().min(1).optional().describe("A context of kubectl's. Default: its current one, or the pod's own."),
  arch: z.enum(["x64", "arm64"]).optional().describe("Of the nodes to run on. Default: the service's own."),
  limits: Resources.default({ memoryMb: 4096, cpus: 2 }).describe("For a workspace that names none."),
  requests: Resources.default({ memoryMb: 512, cpus: 0.1 }).describe("What the scheduler sets aside for each."),
  storageGb: z.int().min(1).default(10).describe("The size of each claim, and the most that /tmp may hold."),
  storageClass: Name.optional(),
  runtimeClass: Name.optional(),
  imagePullSecrets: z.array(Name).default([]),
  nodeSelector: z.record(z.string(), z.string()).default({}),
  tolerations: z.array(Toleration).default([]),
  startSeconds: z.int().min(1).max(1800).default(180).describe("How long a pod may wait for a node and its images."),
  orphanSeconds: z.int().min(1).max(86_400).default(120).describe("How long a pod outlives a silent service."),
  serviceAddress: z
    .string()
    .min(1)
    .optional()
    .describe("An address of the service's own that a pod could reach if no network policy stopped it."),
  acceptOpenNetwork: z.boolean().default(false).describe("Starts workspaces where no network policy confines them."),
});
export type KubernetesOptions = z.input<typeof KubernetesOptions>;
export type KubernetesSettings = z.output<typeof KubernetesOptions>;
