import { z } from "zod";
import { parseHostRule } from "./network/policy.ts";
import { GitSource, PackageRegistry } from "./routes/spec.ts";

export const BackendName = z.enum(["bubblewrap", "docker", "kubernetes", "host"]);
export type BackendName = z.infer<typeof BackendName>;

const HostRule = z.string().refine((rule) => parseHostRule(rule) !== undefined, {
  error: ({ input }) => `Expected a host such as "example.com", "*.example.com" or "10.0.0.5:8080", but got "${input}"`,
});

export const NetworkPolicy = z
  .union([z.enum(["none", "public"]), z.array(HostRule)], {
    error: 'Expected "none", "public" or a list of hosts',
  })
  .describe(
    'What commands may reach through the egress proxy: "none" (the default), "public" (any public address), or a list ' +
      'of hosts such as "registry.example.com", "*.example.com" or "10.0.0.5:8080".',
  );
export type NetworkPolicy = z.infer<typeof NetworkPolicy>;

/** The kernel refuses a higher `pids.max`. */
const MAX_PIDS = 2 ** 22;

export const Limits = z
  .strictObject({
    memoryMb: z
      .int()
      .min(64)
      .max(2 ** 26)
      .optional()
      .describe("Memory for all its processes together, in MiB, with no swap."),
    processes: z
      .int()
      .min(32)
      .max(MAX_PIDS)
      .optional()
      .describe("How many processes and threads may exist at once. Default: 8,192."),
    cpus: z.number().min(0.01).max(8192).optional().describe("CPU time, in cores."),
  })
  .describe("A backend that cannot enforce one of these refuses the workspace.");
export type Limits = z.infer<typeof Limits>;

export const ExtraMount = z.strictObject({
  source: z.string().min(1).describe("A directory on the host."),
  target: z.string().startsWith("/").optional().describe("Where it appears inside. Default: at the same path."),
});
export type ExtraMount = z.infer<typeof ExtraMount>;

export const WorkspaceSpec = z.strictObject({
  backend: BackendName.optional().describe(
    "Default: kubernetes where it is set up, else the first of bubblewrap and docker (Docker or Podman) that works here. `host` isolates nothing.",
  ),
  directory: z
    .string()
    .min(1)
    .optional()
    .describe("A directory on the host to work in; Drover never deletes it. Default: an empty one that Drover keeps."),
  image: z
    .string()
    .regex(/^\w\S*$/, "Expected an image's name")
    .optional()
    .describe("The image, for docker and kubernetes."),
  network: NetworkPolicy.optional(),
  limits: Limits.optional(),
  mounts: z.array(ExtraMount).optional().describe("More host directories to show inside, read-only."),
  source: GitSource.optional(),
  allowPush: z.boolean().optional().describe("Whether the agent's own commands may push to `source`. Default: false."),
  registries: z
    .array(PackageRegistry)
    .max(16)
    .optional()
    .describe("Package registries that commands can read from, whatever `network` says."),
  trackChanges: z.boolean().optional().describe("Whether changes can be reported and undone. Default: true."),
  idleSeconds: z
    .number()
    .positive()
    .max(7 * 86_400)
    .optional()
    .describe("It stops when unused for this long, and starts again on its next use. Default: 300."),
});
export type WorkspaceSpec = z.infer<typeof WorkspaceSpec>;
