import { deferred } from "../../port/deferred.ts";
import type { ModelReply, ModelRequest, ModelScript, ModelToolCall } from "../model/types.ts";

const CUE = /cue(\d+)x/g;

/** A reply, or what makes one of the request. */
export type Reply = ModelReply | ModelScript;

/** What the model does next: says this, calls this, or whatever the function makes of the request. */
export type Step = string | ModelToolCall | Reply;

/** The model's part in one turn. It is found by a cue in the prompt, and each tool result moves it one step on. */
export class Play {
  readonly prompt: string;
  readonly requests: ModelRequest[] = [];
  readonly #steps: readonly Step[];

  constructor(number: number, steps: readonly Step[]) {
    this.prompt = `Please do task cue${number}x.`;
    this.#steps = steps;
  }

  /** The latest request, which shows all that the model was told. */
  get last(): ModelRequest {
    const request = this.requests.at(-1);
    if (!request) throw new Error(`The model never got the prompt "${this.prompt}"`);
    return request;
  }

  reply(request: ModelRequest, stepIndex: number): ModelReply | Promise<ModelReply> {
    this.requests.push(request);
    const step = this.#steps[stepIndex] ?? "Done.";
    if (typeof step === "function") return step(request);
    if (typeof step === "string") return { text: step };
    return "name" in step ? { toolCalls: [step] } : step;
  }
}

/** All the plays of a suite's run. */
export class Playbook {
  readonly #plays: Play[] = [];

  add(steps: readonly Step[]): Play {
    const play = new Play(this.#plays.length, steps);
    this.#plays.push(play);
    return play;
  }

  /** Answers from the newest play that the last cued message names: a replayed transcript names older ones too. */
  reply(request: ModelRequest): ModelReply | Promise<ModelReply> {
    const { messages } = request;
    const cued = messages.findLastIndex(({ role, text }) => role === "user" && text.search(CUE) !== -1);
    const numbers = [...(messages[cued]?.text ?? "").matchAll(CUE)].map(([, number]) => Number(number));
    const results = messages.slice(cued + 1).filter(({ role }) => role === "tool");
    return this.#plays[Math.max(...numbers)]?.reply(request, results.length) ?? { text: "Noted." };
  }
}

export interface Gate {
  /** Streams the first text, then waits for `open` before the rest. */
  readonly step: ModelScript;
  /** Resolves with the request once the model has got there. */
  readonly reached: Promise<ModelRequest>;
  open(): void;
}

/** A reply that stays unfinished until the scenario says so. */
export function gate(before = "Working on it. ", after = "Finished."): Gate {
  const [reached, opened] = [deferred<ModelRequest>(), deferred()];
  async function* text(): AsyncGenerator<string> {
    yield before;
    await opened.promise;
    yield after;
  }
  const step: ModelScript = (request) => {
    reached.resolve(request);
    return { text: text() };
  };
  return { step, reached: reached.promise, open: () => opened.resolve() };
}
