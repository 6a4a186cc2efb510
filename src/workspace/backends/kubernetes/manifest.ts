import { createHash } from "node:crypto";
import type { Platform } from "../../../port/launcher.ts";
import type { Limits, WorkspaceSpec } from "../../spec.ts";
import { COPY_NODE, NODE_WRAPPER } from "../borrowed-node.ts";
import { etcFiles } from "../etc.ts";
import { AGENT_ID, INSIDE } from "../layout.ts";
import type { KubernetesSettings } from "./options.ts";
import { IDLE, PREPARE, WAIT_FOR_BRIDGE } from "./scripts.ts";

/** The network policy in docker/kubernetes selects pods by this label. */
export const WORKSPACE_LABEL = "drover.workspace";
/** The container through which Drover writes what the agent may only read. */
export const SUPPLY = "supply";

const SMALL = { requests: { memory: "16Mi", cpu: "1m" }, limits: { memory: "256Mi", cpu: "1" } };

export interface PodPlan {
  readonly id: string;
  readonly spec: WorkspaceSpec;
  readonly platform: Platform;
  /** The agent's container. Its name is new at each start, so that no command reaches a successor's. */
  readonly container: string;
  readonly shell: string;
  /** How long the bridge waits for a sign of life from the service. */
  readonly silenceMs: number;
}

/** Of both the pod and the claim. Since a name exists once, a workspace never has two pods. */
export function nameOf(id: string): string {
  const readable = id.toLowerCase().replace(/[^a-z0-9]/g, "-");
  return `drover-${readable.slice(0, 40)}-${createHash("sha256").update(id).digest("hex").slice(0, 12)}`;
}

export function claimManifest(id: string, { storageGb, storageClass }: KubernetesSettings): object {
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: metadataOf(id),
    spec: {
      accessModes: ["ReadWriteOnce"],
      storageClassName: storageClass,
      resources: { requests: { storage: `${storageGb}Gi` } },
    },
  };
}

export function podManifest(plan: PodPlan, settings: KubernetesSettings): object {
  const arch = plan.platform.arch === "x64" ? "amd64" : "arm64";
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: metadataOf(plan.id),
    spec: {
      restartPolicy: "Never",
      // With none at all, a deleted pod would vanish before its processes had.
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      hostname: "workspace",
      dnsPolicy: "None",
      dnsConfig: { nameservers: ["127.0.0.1"] },
      runtimeClassName: settings.runtimeClass,
      imagePullSecrets: settings.imagePullSecrets.map((name) => ({ name })),
      nodeSelector: { ...settings.nodeSelector, "kubernetes.io/os": "linux", "kubernetes.io/arch": arch },
      tolerations: settings.tolerations,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: AGENT_ID,
        runAsGroup: AGENT_ID,
        fsGroup: AGENT_ID,
        // Otherwise each start would change the mode of every file.
        fsGroupChangePolicy: "OnRootMismatch",
        seccompProfile: { type: "RuntimeDefault" },
      },
      initContainers: [prepareContainer(plan, settings)],
      containers: [supplyContainer(settings), agentContainer(plan, settings)],
      volumes: [
        { name: "claim", persistentVolumeClaim: { claimName: nameOf(plan.id) } },
        { name: "system", emptyDir: {} },
        { name: "tmp", emptyDir: { sizeLimit: `${settings.storageGb}Gi` } },
      ],
    },
  };
}

function metadataOf(id: string): object {
  return { name: nameOf(id), labels: { [WORKSPACE_LABEL]: nameOf(id) }, annotations: { [WORKSPACE_LABEL]: id } };
}

function prepareContainer({ spec, shell }: PodPlan, { image }: KubernetesSettings): object {
  const { passwd, group, gitconfig } = etcFiles({ uid: AGENT_ID, gid: AGENT_ID }, shell);
  const lending = spec.image ? [COPY_NODE, NODE_WRAPPER] : [];
  return {
    ...shellContainer("prepare", image, [PREPARE, "sh", passwd, group, gitconfig, ...lending]),
    resources: SMALL,
    volumeMounts: [
      { name: "claim", mountPath: "/mnt/claim" },
      { name: "system", mountPath: "/mnt/system" },
    ],
  };
}

function supplyContainer({ image }: KubernetesSettings): object {
  return { ...shellContainer(SUPPLY, image, [IDLE]), resources: SMALL, volumeMounts: suppliedMounts(false) };
}

function agentContainer({ spec, container }: PodPlan, settings: KubernetesSettings): object {
  const { memoryMb, cpus } = { ...settings.limits, ...spec.limits };
  const { requests } = settings;
  const system = (subPath: string, mountPath: string): object => ({
    name: "system",
    subPath,
    mountPath,
    readOnly: true,
  });
  return {
    ...shellContainer(container, spec.image ?? settings.image, [WAIT_FOR_BRIDGE]),
    resources: {
      limits: quantities({ memoryMb, cpus }),
      requests: quantities({ memoryMb: Math.min(memoryMb, requests.memoryMb), cpus: Math.min(cpus, requests.cpus) }),
    },
    volumeMounts: [
      { name: "claim", subPath: "project", mountPath: INSIDE.root },
      { name: "claim", subPath: "homes", mountPath: INSIDE.homes },
      { name: "tmp", mountPath: "/tmp" },
      ...suppliedMounts(true),
      system("node", INSIDE.node),
      ...["passwd", "group", "gitconfig"].map((name) => system(name, `/etc/${name}`)),
    ],
  };
}

function suppliedMounts(readOnly: boolean): object[] {
  return (["installs", "published"] as const).map((subPath) => ({
    name: "claim",
    subPath,
    mountPath: INSIDE[subPath],
    readOnly,
  }));
}

function shellContainer(name: string, image: string, script: readonly string[]): object {
  return {
    name,
    image,
    imagePullPolicy: "IfNotPresent",
    // Kubernetes expands $(NAME) and $$ in a command.
    command: ["sh", "-c", ...script.map((text) => text.replaceAll("$", () => "$$"))],
    workingDir: "/",
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
}

function quantities({ memoryMb, cpus }: Required<Omit<Limits, "processes">>): object {
  return { memory: `${memoryMb}Mi`, cpu: `${Math.round(cpus * 1000)}m` };
}
