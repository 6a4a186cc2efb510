import { cycle } from "./cycle.ts";
import { describeError, KernelError } from "./errors.ts";
import type { CycleEvent, KernelEvent } from "./events.ts";
import type { Message } from "./messages.ts";
import type { Bootable, Limits, PortName, Ports } from "./ports.ts";
import { assertReplies, type Reply } from "./replies.ts";
import { assertSnapshot, copyProgress, type Progress, type Snapshot, waitsOf } from "./snapshot.ts";
import { findLimitProblems, findPortProblems, inspectWiring, PORT_ORDER, type Wiring } from "./wiring.ts";

/** One blueprint may be assembled many times. The kernels know nothing of each other. */
export interface Blueprint {
  /** Names the agent in every event and snapshot. */
  readonly id: string;
  readonly ports: Ports;
  readonly limits: Limits;
  /** The standing notes that each prompt's `context` starts from. */
  readonly context?: readonly string[];
}

export interface CycleOptions {
  readonly signal?: AbortSignal;
}

/** Nothing happens until it is iterated, and nothing more once the consumer stops. */
export interface Cycle extends AsyncGenerator<KernelEvent, void> {
  /** The conversation so far. Give it to `run` to go on past the round limit, or after stopping. */
  readonly messages: readonly Message[];
}

export class Kernel {
  readonly id: string;
  readonly #context: readonly string[];
  readonly #booted = new WeakSet<Bootable>();
  /** Swaps that the next cycle reports. */
  readonly #audit: CycleEvent[] = [];
  #ports: Ports;
  #limits: Limits;
  #pauseRequested = false;
  #closing?: Promise<void>;

  /** Checks the whole blueprint, then boots its ports. If one fails, the closer releases what the others opened. */
  static async assemble(blueprint: Blueprint): Promise<Kernel> {
    refuse([
      ...(blueprint.id ? [] : ["id is missing"]),
      ...findPortProblems(blueprint.ports ?? {}),
      ...findLimitProblems(blueprint.limits),
    ]);
    const kernel = new Kernel(blueprint);
    try {
      for (const name of PORT_ORDER) await kernel.#boot(name, blueprint.ports[name]);
    } catch (error) {
      // The failed boot is the news, even if closing fails too.
      await kernel.close().catch(() => {});
      throw error;
    }
    return kernel;
  }

  private constructor({ id, ports, limits, context = [] }: Blueprint) {
    this.id = id;
    this.#ports = { ...ports };
    this.#limits = Object.freeze({ ...limits });
    this.#context = [...context];
  }

  get limits(): Limits {
    return this.#limits;
  }

  get wiring(): Wiring {
    return inspectWiring(this.#ports);
  }

  /** Starts a cycle from a user's text or a whole conversation. The kernel keeps nothing from one cycle to the next. */
  run(input: string | readonly Message[], options?: CycleOptions): Cycle {
    const messages: Message[] = typeof input === "string" ? [{ role: "user", text: input }] : [...input];
    return this.#start({ round: 0, context: [...this.#context], messages, slots: [] }, options);
  }

  /** Goes on from a suspension. It throws before anything runs unless the replies match the snapshot's waits. */
  resume(snapshot: Snapshot, replies: readonly Reply[], options?: CycleOptions): Cycle {
    assertSnapshot(snapshot);
    assertReplies(waitsOf(snapshot), replies);
    this.#pauseRequested = false;
    return this.#start(copyProgress(snapshot), options, replies);
  }

  /** Suspends a cycle before its next think or tool. It interrupts neither. */
  pause(): void {
    this.#pauseRequested = true;
  }

  /** Takes back a pause that has not yet taken effect. */
  unpause(): void {
    this.#pauseRequested = false;
  }

  /** Checks and boots `port`, then uses it from the next cycle on. */
  async replace<Name extends Exclude<PortName, "closer">>(name: Name, port: Ports[Name]): Promise<void> {
    this.#assertOpen();
    const swappable: readonly PortName[] = PORT_ORDER.filter((other) => other !== "closer");
    refuse(
      swappable.includes(name) ? findPortProblems({ ...this.#ports, [name]: port }) : [`${name} cannot be swapped`],
    );
    await this.#boot(name, port);
    this.#ports = { ...this.#ports, [name]: port };
    this.#audit.push({ type: "port_replaced", port: name });
  }

  /** In force from the next cycle on. */
  updateLimits(changes: Partial<Limits>): void {
    this.#assertOpen();
    const limits = { ...this.#limits, ...changes };
    refuse(findLimitProblems(limits));
    const before = Object.fromEntries(Object.entries(this.#limits).filter(([name]) => name in changes));
    this.#limits = Object.freeze(limits);
    this.#audit.push({ type: "limits_changed", before, after: { ...changes } });
  }

  /** Calls the closer, once. */
  close(): Promise<void> {
    this.#closing ??= (async () => this.#ports.closer.close())();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #start(progress: Progress, options: CycleOptions | undefined, replies?: readonly Reply[]): Cycle {
    this.#assertOpen();
    const takePause = (): boolean => {
      const requested = this.#pauseRequested;
      this.#pauseRequested = false;
      return requested;
    };
    const signal = options?.signal ?? new AbortController().signal;
    const scope = { agentId: this.id, ports: this.#ports, limits: this.#limits, signal, progress, takePause };
    return Object.assign(cycle(scope, this.#audit, replies), { messages: progress.messages });
  }

  async #boot(name: PortName, port: Bootable): Promise<void> {
    if (!port.boot || this.#booted.has(port)) return;
    try {
      await port.boot();
    } catch (cause) {
      throw new KernelError("boot_failed", `The ${name} port failed to boot: ${describeError(cause)}`, { cause });
    }
    this.#booted.add(port);
  }

  #assertOpen(): void {
    if (this.#closing) throw new KernelError("closed", `The kernel "${this.id}" is closed.`);
  }
}

function refuse(problems: readonly string[]): void {
  if (problems.length > 0) throw new KernelError("invalid_wiring", `Invalid wiring: ${problems.join("; ")}.`);
}
