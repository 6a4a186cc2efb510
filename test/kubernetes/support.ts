import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";

const { CLUSTER_DIR, NODE_ADDRESS, POD_RANGE, WORKSPACE_IMAGE } = process.env;

export const ON_CLUSTER = { backend: "kubernetes" } as const;

/** The backend acts as the manifests' service account, so every test also tests its role. */
export const kubernetes = {
  image: WORKSPACE_IMAGE,
  context: "service",
  serviceAddress: NODE_ADDRESS,
  limits: { memoryMb: 1024, cpus: 2 },
  requests: { memoryMb: 64, cpus: 0.01 },
};

/** As the cluster's administrator. */
export function kubectl(command: string, input?: object) {
  const args = ["--namespace=drover-workspaces", ...command.split(" ")];
  return execFileSync("kubectl", args, { input: JSON.stringify(input), stdio: "pipe", encoding: "utf8" }).trim();
}

/** This cluster enforces no network policy. A rule that drops all that the node sends to pods stands in for one. */
export function cutPodsOff(cut: boolean) {
  execFileSync("ip", ["rule", cut ? "add" : "delete", "to", POD_RANGE, "blackhole"]);
}

/** Applies the real manifests, and leaves the workspaces' namespace empty afterwards. */
export function useCluster() {
  beforeAll(() => {
    kubectl("apply --namespace= --kustomize docker/kubernetes");
    kubectl("scale --namespace=drover deployment/drover --replicas=0");
    kubectl(`config set-credentials service --token=${kubectl("create token drover --namespace=drover")}`);
    kubectl("config set-context service --cluster=test --user=service");
    kubectl("wait --for=create serviceaccount/default");
    kubectl("create -f -", { apiVersion: "v1", kind: "List", items: Array.from({ length: 50 }, volume) });
    cutPodsOff(true);
  });
  afterAll(() => {
    cutPodsOff(false);
    kubectl("delete pods,persistentvolumeclaims --all --wait=false");
  });
}

function volume() {
  const onThisNode = { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: ["node"] }] };
  return {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { generateName: "volume-" },
    spec: {
      capacity: { storage: "10Gi" },
      accessModes: ["ReadWriteOnce"],
      local: { path: mkdtempSync(join(CLUSTER_DIR, "volume-")) },
      nodeAffinity: { required: { nodeSelectorTerms: [onThisNode] } },
    },
  };
}
