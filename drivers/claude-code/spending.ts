import { NO_USAGE, Usage } from "agent-drover/driver";
import type { ControlChannel } from "./control.ts";
import { totalUsage } from "./translate/usage.ts";
import type { Turn } from "./turn.ts";
import { type ResultFrame, SessionUsage } from "./wire.ts";

/** Each answer holds the CLI up for a millisecond or two, so a turn with no budget is brought up to date less often. */
const UNBUDGETED_PACE_MS = 5000;

/** The CLI tells of cost, and of sub-agents' tokens, only in a result. That is too late for a budget, so we ask. */
export class Spending {
  readonly #control: ControlChannel;
  /** The session's running total as of the last result. */
  #settled: Usage | undefined = NO_USAGE;
  #lastResult: string | undefined;
  #knownAt = performance.now();
  #asking = false;

  constructor(control: ControlChannel) {
    this.#control = control;
  }

  /** A resumed session goes on counting from its total, unless its last process was killed. */
  async takeOver(): Promise<void> {
    this.#settled = await this.#total();
  }

  /** Takes note of a result, and returns false for a repeat of the last one. */
  settle({ uuid, modelUsage }: ResultFrame): boolean {
    if (uuid !== undefined && uuid === this.#lastResult) return false;
    this.#lastResult = uuid;
    this.#knownAt = performance.now();
    this.#settled = modelUsage && totalUsage(modelUsage);
    return true;
  }

  /** Tells the turn what has been spent since the last result, unless the next one comes first. Never rejects. */
  async report(turn: Turn): Promise<void> {
    const before = this.#settled;
    if (this.#asking || !before) return;
    if (!turn.hasBudget && performance.now() < this.#knownAt + UNBUDGETED_PACE_MS) return;
    this.#knownAt = performance.now();
    this.#asking = true;
    const total = await this.#total();
    this.#asking = false;
    if (!total || before !== this.#settled) return;
    const rises = Usage.keyof().options.map((name) => [name, Math.max(0, (total[name] ?? 0) - (before[name] ?? 0))]);
    turn.emit(turn.translator.usage.counted(Usage.parse(Object.fromEntries(rises))));
  }

  async #total(): Promise<Usage | undefined> {
    const reply = await this.#control.request("get_usage", { skip_behaviors: true }).catch(() => undefined);
    const models = SessionUsage.safeParse(reply).data?.session.model_usage;
    return models && totalUsage(models);
  }
}
