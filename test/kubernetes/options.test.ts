import { expect, test } from "vitest";
import { nameOf } from "../../src/workspace/backends/kubernetes/manifest.ts";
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
