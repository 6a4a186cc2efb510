import assert from "node:assert/strict";
import type {
  Agent,
  Drover,
  DroverOptions,
  EventOf,
  Input,
  PromptOptions,
  StoredEvent,
  Thread,
  Turn,
} from "../../index.ts";
import type { ModelRequest, ModelScript, ModelToolCall } from "../model/types.ts";
import type { AgentScripting, Gap, ScriptedCalls } from "../scripting.ts";
import { word } from "./checks.ts";
import { MOUNT_NAME, type ToolUse } from "./host-tools.ts";
import type { Play, Reply, Step } from "./play.ts";
import { ProjectFile } from "./project-file.ts";
import { Run } from "./run.ts";
import { meets, type Need } from "./scenario.ts";
import type { Service } from "./service.ts";

const SHOWN_EVENTS = 30;
const SHOWN_CHARACTERS = 500;

export type AgentFields = Partial<Input<"createAgent">>;
export type ThreadFields = Parameters<Agent["createThread"]>[0];
/** `prompt` takes the place of the play's own, and must contain it. */
export type TurnFields = PromptOptions & { readonly prompt?: string };

/** All that one scenario works with. */
export class Stage {
  readonly scripting: AgentScripting;
  /** A scenario names the calls that it makes among its needs, so they are there. */
  readonly calls: Required<ScriptedCalls>;
  readonly crowd: number;
  readonly #service: Service;
  readonly #runs: Run[] = [];

  constructor(service: Service) {
    this.#service = service;
    this.scripting = service.options.scripting;
    this.calls = this.scripting.calls as Required<ScriptedCalls>;
    this.crowd = service.options.crowd ?? 20;
  }

  get drover(): Drover {
    return this.#service.drover;
  }

  get apiKey(): string {
    return this.#service.apiKey;
  }

  get runtime(): string {
    return this.#service.options.driver.runtime;
  }

  get personMs(): number | undefined {
    return this.#service.options.personMs;
  }

  has(need: Need): boolean {
    return meets(need, this.#service.options);
  }

  lacks(gap: Gap): boolean {
    return this.scripting.lacks?.includes(gap) ?? false;
  }

  /** By default it has the suite's tools, and all that it asks for is allowed. */
  newAgent(fields: AgentFields = {}): Promise<Agent> {
    const { model, apiKey, workspace, tools } = this.#service;
    const lent = this.has("calls.hostTool") ? { tools: tools.map(({ name }) => name) } : {};
    const usual = { ...lent, apiKey, workspaceId: workspace.id, approvals: "allow" as const };
    return this.drover.createAgent({ ...usual, ...this.scripting.agent(model.url), ...fields });
  }

  /** An agent that other scenarios use too. */
  async agent(fields: AgentFields = {}): Promise<Agent> {
    return this.drover.getAgent(await shared(this.#service.agents, fields, () => this.newAgent(fields)));
  }

  async newThread(agent?: AgentFields, fields?: ThreadFields): Promise<Thread> {
    return (await this.agent(agent)).createThread(fields);
  }

  /** A thread that other scenarios use too, which spares agents that take seconds to open one. */
  async thread(agent: AgentFields = {}): Promise<Thread> {
    return this.drover.getThread(await shared(this.#service.threads, agent, () => this.newThread(agent)));
  }

  /** After its last step, the model says "Done.". */
  play(...steps: Step[]): Play {
    return this.#service.playbook.add(steps);
  }

  /** Has `script` answer every model call until the scenario ends, or until this is called without one. */
  always(script?: ModelScript): void {
    this.#service.override = script;
  }

  /** Has the model give these replies and then say "Done.", whatever it is told. Returns its requests as they come. */
  inOrder(replies: readonly Reply[]): readonly ModelRequest[] {
    const play = this.play(...replies);
    this.converseAs((request) => play.reply(request, play.requests.length));
    return play.requests;
  }

  /** Like `always`, but leaves out the calls that are no step of the conversation. */
  converseAs(script: ModelScript): void {
    this.always((request) => this.scripting.aside?.(request) ?? script(request));
  }

  hostTool(name: string, text: string): ModelToolCall {
    return this.calls.hostTool(MOUNT_NAME, name, { text });
  }

  toolUses(text: string): ToolUse[] {
    return this.#service.toolUses.filter((use) => use.text === text);
  }

  file(name = `${word("file")}.txt`): ProjectFile {
    return new ProjectFile(name, this.#service.project);
  }

  watch(turn: Turn | undefined): Run {
    assert.ok(turn, "Expected a turn");
    const run = new Run(turn);
    this.#runs.push(run);
    return run;
  }

  async start(thread: Thread, play: Play, { prompt = play.prompt, ...options }: TurnFields = {}): Promise<Run> {
    return this.watch(await thread.prompt(prompt, options));
  }

  async complete(thread: Thread, play: Play, fields?: TurnFields): Promise<Run> {
    const run = await this.start(thread, play, fields);
    await run.ends("completed");
    return run;
  }

  /** Runs a plain turn, checks that it gets its own answer, and returns that. */
  async converse(thread: Thread): Promise<string> {
    const answer = word("answer");
    const run = await this.complete(thread, this.play(answer));
    assert.equal((await run.record).text, answer);
    return answer;
  }

  /** Runs a plain turn, and returns all that the model was told for it. */
  async recall(thread: Thread, fields?: TurnFields): Promise<string> {
    const play = this.play();
    await this.complete(thread, play, fields);
    return play.last.text;
  }

  /** Waits for an event of any of the thread's turns. */
  async eventOf<Type extends StoredEvent["type"]>(thread: Thread, type: Type): Promise<EventOf<Type>> {
    for await (const event of thread.events()) if (event.type === type) return event as unknown as EventOf<Type>;
    return assert.fail(`The thread's events ended without ${type}`);
  }

  /** Handles from before it are of no more use. */
  restart(changes?: Partial<DroverOptions>): Promise<void> {
    return this.#service.restart(changes);
  }

  storedText(): Promise<string> {
    return this.#service.storedText();
  }

  /** Checks the grammar of the turns that the scenario did not wait for. */
  async finish(): Promise<void> {
    await Promise.all(this.#runs.map(({ record }) => record));
  }

  /** Leaves nothing of a failed scenario in the way of the next. */
  async abandon(): Promise<void> {
    this.#service.threads.clear();
    await Promise.allSettled(this.#runs.filter(({ over }) => !over).map(({ turn }) => turn.interrupt()));
  }

  /** The last events, for a failure's message. */
  trace(): string {
    const events = this.#runs.flatMap((run) => run.events).slice(-SHOWN_EVENTS);
    const lines = events.map(({ id, at, threadId, turnId, ...event }) =>
      JSON.stringify(event).slice(0, SHOWN_CHARACTERS),
    );
    return lines.join("\n");
  }
}

async function shared(
  ids: Map<string, string>,
  fields: AgentFields,
  create: () => Promise<{ id: string }>,
): Promise<string> {
  const key = JSON.stringify(fields);
  const id = ids.get(key) ?? (await create()).id;
  ids.set(key, id);
  return id;
}
