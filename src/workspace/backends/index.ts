import { Failure, messageOf } from "../../port/errors.ts";
import type { BackendName } from "../spec.ts";
import type { Backend } from "./backend.ts";
import { bubblewrap } from "./bubblewrap/index.ts";
import { host } from "./host.ts";

export { installBubblewrap } from "./bubblewrap/install.ts";

const missing = (): Promise<never> => Promise.reject(new Failure("unsupported", "There is no docker backend yet."));
const docker: Backend = { isolated: true, check: missing, accept: missing, start: missing };

export const backends: Readonly<Record<BackendName, Backend>> = { bubblewrap, docker, host };

/** In the order in which the default is chosen. */
export const CONTAINER_BACKENDS = ["bubblewrap", "docker"] as const satisfies readonly BackendName[];

export interface BackendCheck {
  readonly backend: BackendName;
  readonly ok: boolean;
  readonly problem?: string;
}

/** Tries each container backend for real. */
export function checkBackends(): Promise<BackendCheck[]> {
  return Promise.all(CONTAINER_BACKENDS.map(checkBackend));
}

export function checkBackend(backend: BackendName): Promise<BackendCheck> {
  return backends[backend].check().then(
    () => ({ backend, ok: true }),
    (error) => ({ backend, ok: false, problem: messageOf(error) }),
  );
}
