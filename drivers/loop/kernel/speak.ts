import type { Steps } from "./events.ts";
import { denial, rule } from "./gate.ts";
import type { Thought } from "./ports.ts";
import type { Scope } from "./scope.ts";

/** Puts a thought's text before the sandbox, which lets it be said, drops it, or leaves it as the draft. */
export async function* screen(scope: Scope, thought: Thought): Steps {
  const { ports, progress, signal } = scope;
  const ruleOnText = ports.sandbox.ruleOnText?.bind(ports.sandbox);
  if (!ruleOnText || !thought.text) return yield* say(scope, thought);
  const ruling = await rule(() => ruleOnText(thought.text, signal));
  signal.throwIfAborted();
  yield ruling;
  if (ruling.verdict === "allow") yield* say(scope, thought);
  else if (ruling.verdict === "deny") withhold(scope, ruling.reason);
  else progress.draft = { thought, question: ruling.reason ?? "" };
}

export async function* say({ progress }: Scope, { text, calls = [], native }: Thought): Steps {
  progress.messages.push({ role: "assistant", text, calls, ...(native !== undefined && { native }) });
  progress.slots = calls.map((call) => ({ call, stage: "new" }));
  if (text) yield { type: "text", text };
}

/** The thought is dropped with its calls, and the thinker is told why. */
export function withhold({ progress }: Scope, reason: string | undefined): void {
  progress.messages.push({ role: "user", text: `Your last message was not delivered. ${denial(reason)}` });
}
