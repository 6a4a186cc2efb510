import { withDeadline } from "../../port/abort.ts";
import { messageOf } from "../../port/errors.ts";
import { meets, type Scenario } from "./scenario.ts";
import { approvals } from "./scenarios/approvals.ts";
import { commands } from "./scenarios/commands.ts";
import { compaction } from "./scenarios/compaction.ts";
import { credentials } from "./scenarios/credentials.ts";
import { failures } from "./scenarios/failures.ts";
import { forks } from "./scenarios/forks.ts";
import { goals } from "./scenarios/goals.ts";
import { guards } from "./scenarios/guards.ts";
import { history } from "./scenarios/history.ts";
import { hostTools } from "./scenarios/host-tools.ts";
import { inputs } from "./scenarios/inputs.ts";
import { interrupts } from "./scenarios/interrupts.ts";
import { modes } from "./scenarios/modes.ts";
import { plans } from "./scenarios/plans.ts";
import { processes } from "./scenarios/processes.ts";
import { questions } from "./scenarios/questions.ts";
import { signIn } from "./scenarios/sign-in.ts";
import { steering } from "./scenarios/steering.ts";
import { toolPolicy } from "./scenarios/tool-policy.ts";
import { tools } from "./scenarios/tools.ts";
import { turns } from "./scenarios/turns.ts";
import { type ConformanceOptions, Service } from "./service.ts";
import { Stage } from "./stage.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
/** Room for the service's start and for the clearing up, so that the suite's own message comes before the runner's. */
const RUNNER_MARGIN_MS = 30_000;

/** The last three restart the service, which ends every warm process. */
const TOPICS = {
  turns,
  inputs,
  tools,
  failures,
  interrupts,
  processes,
  approvals,
  questions,
  steering,
  "host tools": [...hostTools, ...toolPolicy],
  guards,
  forks,
  compaction,
  modes: [...modes, ...plans],
  commands,
  goals,
  "sign-in": signIn,
  credentials,
  history,
} satisfies Record<string, Scenario[]>;

export type Topic = keyof typeof TOPICS;

export interface SuiteOptions extends ConformanceOptions {
  /** Default: all. */
  readonly topics?: readonly Topic[];
  /** For each scenario. Default: one minute. */
  readonly timeoutMs?: number;
}

export interface ConformanceSuite {
  /** Those that apply to this driver and agent. Run them one at a time. */
  readonly scenarios: readonly { readonly topic: Topic; readonly name: string; run(): Promise<void> }[];
  close(): Promise<void>;
}

/** The functions of vitest, or of `node:test` with `after` as `afterAll`. */
export interface TestRunner {
  describe(name: string, body: () => void): unknown;
  test(name: string, options: { timeout: number }, body: () => Promise<void>): unknown;
  afterAll(hook: () => Promise<void>): unknown;
}

/** The scenarios that every driver must pass. The first to run starts a Drover, a workspace and a scripted model. */
export function conformanceSuite(options: SuiteOptions): ConformanceSuite {
  const { topics = Object.keys(TOPICS) as Topic[], timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  let service: Promise<Service> | undefined;
  const run = async (scenario: Scenario): Promise<void> => {
    service ??= Service.start(options);
    await perform(scenario, new Stage(await service), timeoutMs);
  };
  return {
    scenarios: topics.flatMap((topic) =>
      TOPICS[topic]
        .filter(({ needs }) => needs.every((need) => meets(need, options)))
        .map((scenario) => ({ topic, name: scenario.name, run: () => run(scenario) })),
    ),
    close: async () => (await service?.catch(() => undefined))?.close(),
  };
}

/** Declares each scenario as a test. */
export function registerConformance(options: SuiteOptions, { describe, test, afterAll }: TestRunner): void {
  const suite = conformanceSuite(options);
  const timeout = (options.timeoutMs ?? DEFAULT_TIMEOUT_MS) + RUNNER_MARGIN_MS;
  describe(`${options.driver.runtime} conforms (${options.transport ?? "library"})`, () => {
    afterAll(suite.close);
    for (const { topic, name, run } of suite.scenarios) test(`${topic}: ${name}`, { timeout }, run);
  });
}

async function perform(scenario: Scenario, stage: Stage, timeoutMs: number): Promise<void> {
  try {
    const done = scenario.run(stage).then(() => stage.finish());
    await withDeadline(done, timeoutMs, () => new Error(`The scenario did not end within ${timeoutMs / 1000} s.`));
  } catch (cause) {
    const error = new Error(`${messageOf(cause)}\n\nThe last events:\n${stage.trace()}\n`, { cause });
    await stage.abandon();
    throw error;
  } finally {
    stage.always(undefined);
  }
}
