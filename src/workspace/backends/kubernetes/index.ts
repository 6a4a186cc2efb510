import { randomUUID } from "node:crypto";
import { DroverError, Failure, messageOf } from "../../../port/errors.ts";
import type { Platform } from "../../../port/launcher.ts";
import type { Limits, WorkspaceSpec } from "../../spec.ts";
import type { Backend, Container, ContainerPlan } from "../backend.ts";
import { hostPlatform } from "../layout.ts";
import { unenforceable } from "../limits.ts";
import { probeAddress, requireClosedNetwork, requirePolicy } from "./closed-network.ts";
import { openContainer } from "./container.ts";
import { Kubectl } from "./kubectl.ts";
import { claimManifest, nameOf, type PodPlan, podManifest } from "./manifest.ts";
import type { KubernetesSettings } from "./options.ts";
import { Pod } from "./pod.ts";
import { reap } from "./reap.ts";

const REAP_EVERY_MS = 5 * 60_000;
const CREATE = ["create", "--validate=false", "--output=jsonpath={.metadata.uid}", "-f", "-"];

/** A pod and a volume claim for each workspace. Nothing of it lies with the service, so any replica can start it. */
export class KubernetesBackend implements Backend {
  readonly isolated = true;
  readonly defaultLimits: Limits;
  readonly #settings: KubernetesSettings;
  readonly #platform: Platform;
  readonly #closing = new AbortController();
  #reaper?: NodeJS.Timeout;

  constructor(settings: KubernetesSettings) {
    this.#settings = settings;
    this.#platform = { os: "linux", arch: settings.arch ?? hostPlatform.arch };
    this.defaultLimits = settings.limits;
  }

  async check(): Promise<Platform> {
    const kubectl = await Kubectl.find(this.#settings);
    await kubectl.run(["get", "pod", nameOf("check"), "--ignore-not-found"]);
    if (probeAddress(this.#settings)) await requirePolicy(kubectl);
    return this.#platform;
  }

  async accept({ directory, mounts = [], limits }: WorkspaceSpec): Promise<void> {
    if (limits?.processes) throw unenforceable("processes", "Kubernetes sets it for a whole node (podPidsLimit)");
    if (directory === undefined && mounts.length === 0) return;
    throw new Failure("unsupported", "A pod cannot see the service's directories. Clone or upload the files instead.");
  }

  async start({ id, spec }: ContainerPlan): Promise<Container> {
    const kubectl = await Kubectl.find(this.#settings);
    const { signal } = this.#closing;
    this.#keepReaping(kubectl);
    await Promise.all([this.#removePod(kubectl, id), this.#createClaim(kubectl, id)]);
    const plan: PodPlan = {
      id,
      spec,
      platform: this.#platform,
      container: `agent-${randomUUID().slice(0, 8)}`,
      shell: spec.image ? "/bin/sh" : "/bin/bash",
      silenceMs: this.#settings.orphanSeconds * 1000,
    };
    const uid = await kubectl.run(CREATE, { input: JSON.stringify(podManifest(plan, this.#settings)) });
    const pod = new Pod(kubectl, { namespace: this.#settings.namespace, name: nameOf(id), uid });
    try {
      await pod.started(this.#settings.startSeconds, signal);
      return await openContainer(pod, plan, requireClosedNetwork(kubectl, pod, this.#settings));
    } catch (error) {
      await pod.remove().catch(() => {});
      throw error;
    }
  }

  async destroy(id: string): Promise<void> {
    const kubectl = await Kubectl.find(this.#settings);
    await kubectl.run(["delete", "pod,persistentvolumeclaim", nameOf(id), "--ignore-not-found"]);
  }

  close(): void {
    clearInterval(this.#reaper);
    this.#closing.abort(new DroverError("closed", "Drover has been closed."));
  }

  /** Ends the bridge of whichever replica had the workspace before. */
  async #removePod(kubectl: Kubectl, id: string): Promise<void> {
    const args = ["delete", "pod", nameOf(id), "--ignore-not-found"];
    await kubectl.run(args, { signal: this.#closing.signal }).catch((cause) => {
      this.#closing.signal.throwIfAborted();
      const problem = `The workspace's earlier pod ${nameOf(id)} may still run, as on a node that is cut off.`;
      throw new Failure("workspace_unavailable", `${problem} ${messageOf(cause)}`, { cause });
    });
  }

  /** It looks first, since a full quota refuses even a claim that exists. */
  async #createClaim(kubectl: Kubectl, id: string): Promise<void> {
    if (await kubectl.run(["get", "persistentvolumeclaim", nameOf(id), "--ignore-not-found", "--output=name"])) return;
    await kubectl.run(CREATE, { input: JSON.stringify(claimManifest(id, this.#settings)) });
  }

  #keepReaping(kubectl: Kubectl): void {
    if (this.#reaper || this.#closing.signal.aborted) return;
    // What one round misses, the next one finds.
    const round = (): void => void reap(kubectl).catch(() => {});
    this.#reaper = setInterval(round, REAP_EVERY_MS).unref();
    round();
  }
}

/** Stands in where the service was given no cluster. */
export const noCluster: Backend = { isolated: true, check: refuse, accept: refuse, start: refuse };

async function refuse(): Promise<never> {
  throw new Failure("workspace_unavailable", 'The kubernetes backend needs the option "kubernetes", with an image.');
}
