import { onAbort } from "agent-drover/driver";

/** Lets one of an agent's processes start alone whenever none is up. Once one is, the others start side by side. */
export class ColdStarts {
  /** By agent. */
  readonly #leading = new Map<string, Promise<unknown>>();
  readonly #up = new Set<{ readonly agentId: string }>();

  /** `ended` aborts when the process begins to close. */
  async run<Started>(agentId: string, ended: AbortSignal, start: () => Promise<Started>): Promise<Started> {
    // If the leader fails, the first in line takes its place.
    while (this.#leading.has(agentId)) await this.#leading.get(agentId);
    ended.throwIfAborted();
    const isCold = ![...this.#up].some((process) => process.agentId === agentId);
    const starting = start().then((started) => {
      const process = { agentId };
      this.#up.add(process);
      onAbort(ended, () => this.#up.delete(process));
      return started;
    });
    const giveWay = (): boolean => this.#leading.delete(agentId);
    if (isCold) this.#leading.set(agentId, starting.then(giveWay, giveWay));
    return starting;
  }
}
