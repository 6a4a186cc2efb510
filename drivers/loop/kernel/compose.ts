import { KernelError } from "./errors.ts";
import type {
  Awaitable,
  Bootable,
  CallTraits,
  Delta,
  Effect,
  Effector,
  Hooks,
  Ruling,
  Sandbox,
  Thinker,
  Thought,
} from "./ports.ts";
import { isStream } from "./think.ts";

/** Several sandboxes as one. The first denial wins; otherwise an ask does; otherwise all allowed it. */
export function stackGuards(...guards: Sandbox[]): Sandbox {
  const textGuards = guards.flatMap((guard) => guard.ruleOnText?.bind(guard) ?? []);
  const recheckers = guards.flatMap((guard) => guard.recheck?.bind(guard) ?? []);
  return {
    boot: bootAll(guards),
    bounds: () => guards.flatMap((guard) => guard.bounds() || []).join("\n"),
    ruleOnCall: (call, signal) => strictest(guards, (guard) => guard.ruleOnCall(call, signal)),
    ruleOnText: textGuards.length ? (text, signal) => strictest(textGuards, (ask) => ask(text, signal)) : null,
    recheck: recheckers.length ? (call, signal) => strictest(recheckers, (ask) => ask(call, signal)) : undefined,
  };
}

/** Tries each thinker in turn. One that has begun to stream is not replaced, since its words are already out. */
export function fallbackThinker(...thinkers: Thinker[]): Thinker {
  const last = thinkers.at(-1);
  return {
    boot: bootAll(thinkers),
    retryDelay: last?.retryDelay?.bind(last),
    async *think(prompt, signal): AsyncGenerator<Delta, Thought> {
      let failure: unknown;
      for (const thinker of thinkers) {
        let spoke = false;
        try {
          const thinking = thinker.think(prompt, signal);
          if (!isStream(thinking)) return await thinking;
          try {
            const first = await thinking.next();
            if (first.done) return first.value;
            spoke = true;
            yield first.value;
            return yield* thinking;
          } finally {
            await thinking.return({ text: "" });
          }
        } catch (error) {
          if (spoke || signal.aborted) throw error;
          failure = error;
        }
      }
      throw failure;
    },
  };
}

/** Tries each effector in turn while they throw, so a member should throw only before it has changed anything. */
export function fallbackEffector(...effectors: Effector[]): Effector {
  return {
    boot: bootAll(effectors),
    traits(call): CallTraits {
      const all = effectors.map((effector) => effector.traits(call));
      return { parallel: all.every(({ parallel }) => parallel), repeatable: all.every(({ repeatable }) => repeatable) };
    },
    async act(call, signal): Promise<Effect> {
      let failure: unknown;
      for (const effector of effectors) {
        try {
          return await effector.act(call, signal);
        } catch (error) {
          if (signal.aborted) throw error;
          failure = error;
        }
      }
      throw failure;
    },
  };
}

/** Says outright that the hooks left out do nothing. */
export function completeHooks(hooks: Partial<Hooks>): Hooks {
  const nothing = (): void => {};
  return {
    beforeCycle: nothing,
    afterCycle: nothing,
    beforeThink: nothing,
    afterThink: nothing,
    beforeAct: nothing,
    afterAct: nothing,
    onError: nothing,
    onCycleEnd: nothing,
    ...hooks,
  };
}

async function strictest<Guard>(guards: readonly Guard[], ask: (guard: Guard) => Awaitable<Ruling>): Promise<Ruling> {
  let asked: Ruling | undefined;
  for (const guard of guards) {
    const ruling = await ask(guard);
    if (ruling.verdict === "ask") asked ??= ruling;
    else if (ruling.verdict !== "allow") return ruling;
  }
  return asked ?? { verdict: "allow" };
}

function bootAll(members: readonly Bootable[]): () => Promise<void> {
  if (members.length === 0) throw new KernelError("invalid_wiring", "A composed port needs at least one member.");
  return async () => {
    for (const member of new Set(members)) await member.boot?.();
  };
}
