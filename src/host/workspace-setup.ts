import { DroverError, Failure } from "../port/errors.ts";
import type { NewWorkspace } from "../resources/workspace.ts";
import type { Store } from "../store/store.ts";
import type { WorkspaceRow } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import { copyProject } from "../workspace/copy.ts";
import { runToSuccess } from "../workspace/exec.ts";
import type { WorkspaceManager } from "../workspace/manager.ts";
import { clone } from "../workspace/repository.ts";
import type { Reveal } from "../workspace/routes/relay.ts";
import type { WorkspaceSpec } from "../workspace/spec.ts";

type Place = Pick<WorkspaceRow, "id" | "spec">;

export interface Preparation {
  readonly original?: Place;
  readonly setup?: NewWorkspace["setup"];
}

/** Fills a new workspace and runs its set-up command. It is stopped afterwards, so nothing of that runs on. */
export async function prepareWorkspace(
  containers: WorkspaceManager,
  { id, spec }: Place,
  { original, setup }: Preparation,
): Promise<void> {
  if (!original && !spec.source && !setup) return;
  const workspace = await containers.open(id, spec);
  using _hold = workspace.hold();
  if (original) await copyProject(await containers.open(original.id, original.spec), workspace);
  else if (spec.source) await clone(workspace, spec.source);
  const command = typeof setup === "string" ? { command: setup } : setup;
  if (command) await runToSuccess(workspace, command, { what: "The set-up command", code: "setup_failed" });
  await containers.stop(id);
}

/** A copy has its original's settings, but for those that are given. */
export function specOfNew(given: WorkspaceSpec, original: Place | undefined): WorkspaceSpec {
  if ([given.directory, given.source, original].filter(Boolean).length > 1) {
    throw new DroverError("invalid_request", "Give at most one of directory, source and copyOf.");
  }
  const { directory: _, ...inherited } = original?.spec ?? {};
  return { ...inherited, ...given };
}

/** A sign-in is for its own vendor, and is never sent to a repository or a registry. */
export function tokenReader({ store, vault }: { store: Store; vault: Vault }): Reveal {
  return async (id) => {
    const { secret } = await store.credentials.get(id);
    if (secret) return vault.open(secret);
    throw new Failure("credential_incompatible", `The credential "${id}" is a sign-in, and a token is needed here.`);
  };
}
