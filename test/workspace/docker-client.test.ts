import { expect, test } from "vitest";
import { isRoot } from "../../src/workspace/backends/storage.ts";
import { ON_PODMAN, useDockerClient, withEngine } from "./engine.ts";
import { PARTS, workspaceSuite } from "./suite/index.ts";
import { useRig } from "./support.ts";

const owner = isRoot() ? 54321 : undefined;
const quick = [PARTS.processesAndFiles, PARTS.isolation];
const rest = Object.values(PARTS).filter((part) => !quick.includes(part));

withEngine("the workspace suite through the docker client", () => {
  useDockerClient();
  workspaceSuite("the docker client on Podman", ON_PODMAN, { owner, parts: quick });
  withEngine(
    "most of the workspace suite through the docker client",
    () => workspaceSuite("the docker client on Podman", ON_PODMAN, { owner, parts: rest }),
    { slow: true },
  );

  const rig = useRig({ defaults: ON_PODMAN });
  test("refuses a path that Podman would read as options", async () => {
    await expect(rig.open({ directory: `${rig.directory("mkdir a:b")}/a:b` })).rejects.toThrow("for its colon");
  });
});
