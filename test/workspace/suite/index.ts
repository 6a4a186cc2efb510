import { describe } from "vitest";
import type { WorkspaceSpec } from "../../../src/workspace/spec.ts";
import { type RigOptions, useRig } from "../support.ts";
import { changes } from "./changes.ts";
import { gitProtection } from "./git.ts";
import { isolation } from "./isolation.ts";
import { lifetime } from "./lifetime.ts";
import { limits } from "./limits.ts";
import { network } from "./network.ts";
import { preparation } from "./preparation.ts";
import { processesAndFiles } from "./processes.ts";
import { filesAndCommands } from "./project.ts";
import { repositories } from "./repositories.ts";

export const PARTS = {
  processesAndFiles,
  filesAndCommands,
  changes,
  preparation,
  repositories,
  network,
  lifetime,
  isolation,
  gitProtection,
  limits,
};

/** What every container backend must do. */
export function workspaceSuite(
  title: string,
  defaults: WorkspaceSpec,
  { parts = Object.values(PARTS), ...options }: RigOptions & { parts?: (typeof isolation)[] } = {},
) {
  describe(title, () => {
    const rig = useRig({ defaults, ...options });
    for (const part of parts) part(rig);
  });
}
