import type { Changes } from "../../resources/workspace-changes.ts";
import { textOf } from "../bytes.ts";
import type { Transport } from "../transport.ts";

/** What became of a workspace's files: during one turn, or since the workspace's start. */
export interface Changing {
  changes(): Promise<Changes>;
  /** As `git apply` takes it. */
  diff(): Promise<string>;
  /** Undoes these changes and all later ones, and returns what that changed. The conversation stays as it is. */
  restore(): Promise<Changes>;
}

export function changing(transport: Transport, kind: "Turn" | "Workspace", id: string): Changing {
  return {
    changes: () => transport.call(`get${kind}Changes`, { id }),
    diff: async () => textOf(await transport.download(`get${kind}Diff`, { id })),
    restore: () => transport.call(`restore${kind}`, { id }),
  };
}
