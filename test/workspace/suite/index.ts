import { describe } from "vitest";
import type { WorkspaceSpec } from "../../../src/workspace/spec.ts";
import { useRig } from "../support.ts";
import { gitProtection } from "./git.ts";
import { isolation } from "./isolation.ts";
import { lifetime } from "./lifetime.ts";
import { limits } from "./limits.ts";
import { processesAndFiles } from "./processes.ts";
import { filesAndCommands } from "./project.ts";

export const PARTS = { processesAndFiles, filesAndCommands, lifetime, isolation, gitProtection, limits };

/** What every container backend must do. `owner` is another user to whom the project directories belong. */
export function workspaceSuite(
  title: string,
  defaults: WorkspaceSpec,
  { owner, parts = Object.values(PARTS) }: { owner?: number; parts?: (typeof isolation)[] } = {},
) {
  describe(title, () => {
    const rig = useRig({ defaults, owner });
    for (const part of parts) part(rig);
  });
}
