import { messageOf } from "../../port/errors.ts";
import type { Platform } from "../../port/launcher.ts";
import { parseInput } from "../../resources/common.ts";
import type { BackendName } from "../spec.ts";
import type { Backend } from "./backend.ts";
import { BubblewrapBackend } from "./bubblewrap/index.ts";
import { DockerBackend } from "./docker/index.ts";
import { host } from "./host.ts";
import { KubernetesBackend, noCluster } from "./kubernetes/index.ts";
import { KubernetesOptions } from "./kubernetes/options.ts";

export { installBubblewrap } from "./bubblewrap/install.ts";
export { buildWorkspaceImage } from "./docker/image.ts";
export { KubernetesOptions };

export interface BackendOptions {
  /** Runs workspaces as pods, and makes that the default. */
  readonly kubernetes?: KubernetesOptions;
}

export function createBackends({ kubernetes }: BackendOptions): Readonly<Record<BackendName, Backend>> {
  return {
    bubblewrap: new BubblewrapBackend(),
    docker: new DockerBackend(),
    kubernetes: kubernetes ? new KubernetesBackend(parseInput(KubernetesOptions, kubernetes, "kubernetes")) : noCluster,
    host,
  };
}

/** The first of these that works is the default. A cluster that is down is no reason to run agents in the service. */
export function defaultBackends({ kubernetes }: BackendOptions, image?: string): readonly BackendName[] {
  if (kubernetes) return ["kubernetes"];
  return image ? ["docker"] : ["bubblewrap", "docker"];
}

export type BackendCheck = { readonly backend: BackendName } & (
  | { readonly ok: true; readonly platform: Platform }
  | { readonly ok: false; readonly problem: string }
);

/** Tries each for real. `platform` is what its CLIs must be built for. */
export function checkBackends(
  options: BackendOptions = {},
  names: readonly BackendName[] = defaultBackends(options),
): Promise<BackendCheck[]> {
  const backends = createBackends(options);
  return Promise.all(
    names.map((backend) =>
      backends[backend].check().then(
        (platform): BackendCheck => ({ backend, ok: true, platform }),
        (error): BackendCheck => ({ backend, ok: false, problem: messageOf(error) }),
      ),
    ),
  );
}
