import {
  checkBudget,
  compileOutputSchema,
  DroverError,
  type RunToolOptions,
  type ToolOutcome,
} from "agent-drover/driver";
import { type Awaitable, isStream, type Message, type Prompt, type Ruling, type Thinking } from "../kernel/index.ts";
import { askModel } from "./model/thinker.ts";
import { type AgentOptions, gather } from "./options.ts";
import { type PolicyRequest, permissionPolicy } from "./policy.ts";
import { compilePrompt, skillBlock } from "./prompt.ts";
import type { RunRequest } from "./request.ts";
import { toRunAborted } from "./result.ts";
import type { Run, ValidCall } from "./run.ts";

/** The steps of a run. They drive nothing themselves: `ports.ts` plugs each into the kernel. */
export interface Stages {
  /** The messages that the run starts from. */
  context(run: Run, request: RunRequest): Awaitable<Message[]>;
  /** The system message. */
  prompt(run: Run): Awaitable<string>;
  /** What the model sees of the messages. */
  projection(run: Run, messages: Message[]): Awaitable<Message[]>;
  think(run: Run, prompt: Prompt, signal: AbortSignal): Thinking;
  /** Throws to stop a run that has spent too much. */
  budget(run: Run): Awaitable<void>;
  policy(run: Run, call: PolicyRequest): Awaitable<Ruling>;
  act(run: Run, call: ValidCall, options: RunToolOptions): Promise<ToolOutcome>;
  /** What the model is told of a call. */
  observe(run: Run, outcome: ToolOutcome): Awaitable<string>;
  /** Checks the final answer, and returns the result's `output`. */
  finalize(run: Run, text: string): Awaitable<unknown>;
}

export type StageName = keyof Stages;

export function buildStages(options: AgentOptions): Stages {
  const standard = standardStages(options);
  const stages = { ...standard, ...options.stages?.(standard) };
  if (!options.model && stages.think === standard.think) throw missingModel();
  return stages;
}

/** The same stages, reporting when each starts and ends. */
export function reportingStages(stages: Stages): Stages {
  const reported =
    <Args extends unknown[], Result>(stage: StageName, step: (run: Run, ...args: Args) => Result) =>
    async (run: Run, ...args: Args): Promise<Awaited<Result>> => {
      using span = openSpan(run, stage);
      return span.finish(await step(run, ...args));
    };
  return {
    context: reported("context", stages.context),
    prompt: reported("prompt", stages.prompt),
    projection: reported("projection", stages.projection),
    budget: reported("budget", stages.budget),
    policy: reported("policy", stages.policy),
    act: reported("act", stages.act),
    observe: reported("observe", stages.observe),
    finalize: reported("finalize", stages.finalize),
    async *think(run, prompt, signal): Extract<Thinking, AsyncGenerator> {
      using span = openSpan(run, "think");
      const thinking = stages.think(run, prompt, signal);
      return span.finish(isStream(thinking) ? yield* thinking : await thinking);
    },
  };
}

function standardStages(options: AgentOptions): Stages {
  const { model, memory, projector, policy = permissionPolicy } = options;
  const contract = options.outputSchema && compileOutputSchema(options.outputSchema);
  return {
    async context(run, { input, images, history = [] }): Promise<Message[]> {
      const { sessionId } = run.info;
      const remembered = memory && sessionId ? await memory.load(sessionId) : undefined;
      if (remembered) run.report({ type: "memory_loaded", count: remembered.length });
      const messages = [...(remembered ?? []), ...history];
      const continues = history.length > 0 && !input && !images?.length;
      return continues ? messages : [...messages, { role: "user", text: input, ...(images?.length && { images }) }];
    },
    async prompt({ info }): Promise<string> {
      const blocks = await gather(options, info, (module) => module.blocks);
      const skills = await gather(options, info, (module) => module.skills);
      return compilePrompt([
        { name: "instructions", text: options.instructions ?? "", priority: Number.MIN_SAFE_INTEGER },
        ...blocks,
        ...skills.map(skillBlock),
        { name: "output", text: contract?.instructions ?? "", dynamic: true, priority: Number.MAX_SAFE_INTEGER },
      ]);
    },
    projection: (run, messages) => (projector ? projector([...messages], run.info) : messages),
    think(run, prompt, signal): Thinking {
      if (!model) throw missingModel();
      return askModel(model, { run, prompt, signal, settings: options });
    },
    budget({ tally }): void {
      const failure = options.budget && checkBudget(options.budget, tally.usage, (Date.now() - tally.startedAt) / 1000);
      if (failure) throw failure;
    },
    policy: (_run, call) => policy(call),
    act: (_run, call, toolOptions) => call.execute(toolOptions),
    observe: (_run, outcome) => outcome.text,
    async finalize(_run, text): Promise<unknown> {
      try {
        const output = contract?.parse({ text });
        await options.validateOutput?.({ text, output });
        return output;
      } catch (error) {
        throw toRunAborted(error, "output_invalid");
      }
    },
  };
}

function openSpan(run: Run, stage: StageName): Disposable & { finish<Value>(value: Value): Value } {
  let finished = false;
  run.report({ type: "stage_started", stage });
  return {
    finish<Value>(value: Value): Value {
      finished = true;
      return value;
    },
    [Symbol.dispose]: () => run.report({ type: finished ? "stage_finished" : "stage_failed", stage }),
  };
}

function missingModel(): DroverError {
  return new DroverError("invalid_config", "An agent needs a `model`, such as openAiCompatible({ baseUrl, model }).");
}
