import { expect, test } from "vitest";
import { nameOf } from "../../src/workspace/backends/kubernetes/manifest.ts";
import { KubernetesOptions } from "../../src/workspace/backends/kubernetes/options.ts";
import { disruptionOf, faultOf, PodStatus } from "../../src/workspace/backends/kubernetes/status.ts";
import { startDrover } from "../support/drover.ts";

test("the kubernetes backend is refused until it is configured, and a wrong option is named", async () => {
  const drover = await startDrover();
  await expect(drover.createWorkspace({ backend: "kubernetes" })).rejects.toThrow('needs the option "kubernetes"');
  await expect(startDrover({ kubernetes: { image: "x", namespace: "--all" } })).rejects.toThrow(/namespace/);
});

test("each workspace id gives a valid name of its own", () => {
  const names = ["wsp_a", "wsp-a", "WSP_A", "_", `${"x".repeat(80)}1`, `${"x".repeat(80)}2`].map(nameOf);
  expect(new Set(names).size).toBe(names.length);
  for (const name of names) expect(name).toMatch(/^[a-z][a-z0-9-]{0,61}[a-z0-9]$/);
});

test("options that a cluster would refuse or drop are refused first", () => {
  const accepts = (options) => KubernetesOptions.safeParse({ image: "x", ...options }).success;
  const wrong = [
    { namespace: "a.b" },
    { namespace: "a".repeat(64) },
    { tolerations: [{ kee: "gpu", operator: "Exists" }] },
  ];
  expect(wrong.filter(accepts)).toEqual([]);
  expect(
    accepts({ storageClass: "a.b", tolerations: [{ key: "gpu", operator: "Exists", effect: "NoSchedule" }] }),
  ).toBe(true);
  expect(KubernetesOptions.parse({ image: "x\n" }).image).toBe("x");
});

test("a pod's status is read with all that its schema allows", () => {
  const disrupted = (status) =>
    PodStatus.parse({ conditions: [{ type: "DisruptionTarget", status, message: "Drained." }] });
  expect(["True", "False"].map(disrupted).map(disruptionOf)).toEqual(["Drained.", undefined]);
  const faultWith = (state) => faultOf(PodStatus.parse({ containerStatuses: [{ name: "agent", image: "x", state }] }));
  expect(faultWith(undefined)).toBeUndefined();
  expect(faultWith({ waiting: { reason: "SignatureValidationFailed" } })).toContain("Cannot pull the image x");
});
