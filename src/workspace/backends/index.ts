import { messageOf } from "../../port/errors.ts";
import type { Platform } from "../../port/launcher.ts";
import type { BackendName } from "../spec.ts";
import type { Backend } from "./backend.ts";
import { BubblewrapBackend } from "./bubblewrap/index.ts";
import { DockerBackend } from "./docker/index.ts";
import { host } from "./host.ts";

export { installBubblewrap } from "./bubblewrap/install.ts";
export { buildWorkspaceImage } from "./docker/image.ts";

/** In the order in which the default is chosen. */
export const CONTAINER_BACKENDS = ["bubblewrap", "docker"] as const satisfies readonly BackendName[];

export function createBackends(): Readonly<Record<BackendName, Backend>> {
  return { bubblewrap: new BubblewrapBackend(), docker: new DockerBackend(), host };
}

export interface BackendCheck {
  readonly backend: BackendName;
  readonly ok: boolean;
  /** What its CLIs must be built for. */
  readonly platform?: Platform;
  readonly problem?: string;
}

/** Tries each container backend for real. */
export function checkBackends(): Promise<BackendCheck[]> {
  const backends = createBackends();
  return Promise.all(
    CONTAINER_BACKENDS.map((backend) =>
      backends[backend].check().then(
        (platform) => ({ backend, ok: true, platform }),
        (error) => ({ backend, ok: false, problem: messageOf(error) }),
      ),
    ),
  );
}
