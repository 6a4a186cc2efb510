import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { createInterface } from "node:readline";
import { Failure } from "../../../port/errors.ts";
import { deathOf } from "../child.ts";
import { type Call, isGone, type Kubectl } from "./kubectl.ts";
import { faultOf, isUp, PodStatus, unschedulable } from "./status.ts";

const STATUS_LINE = '--output=jsonpath={.status}{"\\n"}';

export interface PodIdentity {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
}

/** One pod, and never a later one of the same name. */
export class Pod {
  readonly #kubectl: Kubectl;
  readonly #identity: PodIdentity;

  constructor(kubectl: Kubectl, identity: PodIdentity) {
    this.#kubectl = kubectl;
    this.#identity = identity;
  }

  /** Resolves when its containers run, and otherwise says why they do not. */
  async started(seconds: number, signal: AbortSignal): Promise<void> {
    const late = AbortSignal.timeout(seconds * 1000);
    let last: PodStatus | undefined;
    for await (const status of this.#watch(AbortSignal.any([signal, late]))) {
      if (isUp(status)) return;
      const fault = faultOf(status);
      if (fault) throw new Failure("workspace_unavailable", fault);
      last = status;
    }
    signal.throwIfAborted();
    const reason = (last && unschedulable(last)) ?? (await this.#lastWarning());
    throw new Failure("workspace_unavailable", `The workspace's pod did not start within ${seconds} s. ${reason}`);
  }

  /** The first status that fits, or else the last one within the time. */
  async statusOnce(fits: (status: PodStatus) => boolean, withinMs: number): Promise<PodStatus | undefined> {
    let last: PodStatus | undefined;
    for await (last of this.#watch(AbortSignal.timeout(withinMs))) if (fits(last)) break;
    return last;
  }

  run(container: string, command: readonly string[], call: Call = {}): Promise<string> {
    return this.#kubectl.run(this.#exec(container, command, call.input !== undefined), call);
  }

  start(container: string, command: readonly string[]): ChildProcessWithoutNullStreams {
    return this.#kubectl.start(this.#exec(container, command, true));
  }

  /** Resolves when it is gone, with all its processes. */
  async remove(): Promise<void> {
    if (!(await this.requestRemoval())) return;
    await this.#kubectl.run(["wait", "--for=delete", `pod/${this.#identity.name}`, "--timeout=50s"]);
  }

  /** False if it is gone already. Only the raw form of the command takes a precondition. */
  async requestRemoval(): Promise<boolean> {
    const { namespace, name, uid } = this.#identity;
    const input = JSON.stringify({ apiVersion: "v1", kind: "DeleteOptions", preconditions: { uid } });
    try {
      await this.#kubectl.run(["delete", `--raw=/api/v1/namespaces/${namespace}/pods/${name}`, "-f", "-"], { input });
      return true;
    } catch (error) {
      if (isGone(error)) return false;
      throw error;
    }
  }

  #exec(container: string, command: readonly string[], stdin: boolean): string[] {
    return ["exec", `--stdin=${stdin}`, `--container=${container}`, this.#identity.name, "--", ...command];
  }

  async *#watch(signal: AbortSignal): AsyncGenerator<PodStatus> {
    const client = this.#kubectl.start(["get", "pod", this.#identity.name, "--watch", STATUS_LINE]);
    const death = deathOf(client);
    try {
      for await (const line of createInterface({ input: client.stdout, signal })) {
        yield PodStatus.parse(JSON.parse(line));
      }
      if (!signal.aborted) throw await death;
    } finally {
      client.kill();
    }
  }

  /** A volume that cannot be mounted shows nowhere else. */
  #lastWarning(): Promise<string> {
    const selector = `--field-selector=involvedObject.uid=${this.#identity.uid},type=Warning`;
    return this.#kubectl.run(["get", "events", selector, "--output=jsonpath={.items[-1:].message}"]).catch(() => "");
  }
}
