import { DroverError, Failure } from "../port/errors.ts";
import type { TurnRequest } from "../resources/turn.ts";
import type { ThreadScope } from "./scope.ts";

export interface GuardInput extends TurnRequest {
  /** The prompt, the steer or the command's arguments. */
  readonly text: string;
  readonly agentId: string;
  readonly threadId: string;
  readonly owner?: string;
}

/** Nothing or `true` lets the input pass. */
export type GuardVerdict = { readonly reject: string } | boolean | undefined;

/** Sees each prompt and steer before it is stored. One that throws rejects it too. */
export type InputGuard = (input: GuardInput) => GuardVerdict | Promise<GuardVerdict>;

export class Guards {
  readonly #guards: ReadonlyMap<string, InputGuard>;

  constructor(guards: Readonly<Record<string, InputGuard>>) {
    this.#guards = new Map(Object.entries(guards));
  }

  named(name: string): InputGuard {
    const guard = this.#guards.get(name);
    if (guard) return guard;
    throw new DroverError("invalid_request", `There is no guard "${name}". Register it in the guards option.`);
  }

  async check({ agent, thread }: ThreadScope, request: TurnRequest): Promise<void> {
    const text = request.prompt ?? request.command?.args ?? "";
    const input = { ...request, text, agentId: agent.id, threadId: thread.id, owner: thread.owner };
    for (const name of agent.config.guards ?? []) {
      const verdict = await this.#verdict(name, input);
      if (verdict === undefined || verdict === true) continue;
      const reason = (verdict === false ? undefined : verdict?.reject) ?? `The guard "${name}" rejected the input.`;
      throw new Failure("input_rejected", reason, { details: { guard: name } });
    }
  }

  async #verdict(name: string, input: GuardInput): Promise<GuardVerdict> {
    const guard = this.named(name);
    try {
      return await guard(input);
    } catch (cause) {
      throw new Failure("input_rejected", `The guard "${name}" failed.`, { cause, details: { guard: name } });
    }
  }
}
