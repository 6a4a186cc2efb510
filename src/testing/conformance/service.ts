import { mkdir, mkdtemp, readdir, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { connect } from "../../client/index.ts";
import { createDrover, type Drover, type DroverOptions, type Input, type Workspace } from "../../index.ts";
import type { Driver } from "../../port/driver.ts";
import { removeTree } from "../../workspace/backends/storage.ts";
import { type ScriptedModel, startScriptedModel } from "../model/server.ts";
import type { ModelScript } from "../model/types.ts";
import { type AgentScripting, answerAside } from "../scripting.ts";
import { word } from "./checks.ts";
import { GUARDS, hostTools, type ToolUse } from "./host-tools.ts";
import { Playbook } from "./play.ts";

/** What the model answers whenever it is asked to compact. Some agents refuse a short summary. */
export const SUMMARY = `The user and the agent worked through a list of small tasks.${" Each one was finished as asked.".repeat(20)}`;

export const KEY_PREFIX = "made-up-key-";

export interface ConformanceOptions {
  readonly driver: Driver;
  readonly scripting: AgentScripting;
  /** How the scenarios reach Drover. Default: `library`. */
  readonly transport?: "library" | "http";
  /** Default: the first container backend that works. */
  readonly workspace?: Omit<Input<"createWorkspace">, "directory">;
  readonly drover?: Omit<DroverOptions, "dataDir" | "drivers" | "tools" | "guards">;
  /** How many threads ask at once in the scenario on crowds. Default: 20. */
  readonly crowd?: number;
  /** How long a person keeps a tool waiting. Set it above the agent's own MCP time-out to test that. Default: 400. */
  readonly personMs?: number;
}

/** The Drover, the model and the project that all scenarios of a run share. */
export class Service {
  readonly options: ConformanceOptions;
  readonly apiKey: string = word(KEY_PREFIX);
  readonly playbook: Playbook = new Playbook();
  readonly toolUses: ToolUse[] = [];
  readonly tools: NonNullable<DroverOptions["tools"]> = hostTools(this.toolUses);
  /** The ids of the agents and threads that scenarios share, by their agent's fields. */
  readonly agents: Map<string, string> = new Map();
  readonly threads: Map<string, string> = new Map();
  /** While set, it answers in the playbook's place. */
  override?: ModelScript;
  drover!: Drover;
  model!: ScriptedModel;
  workspace!: Workspace;
  readonly #base: string;
  #embedded?: Drover;

  private constructor(options: ConformanceOptions, base: string) {
    this.options = options;
    this.#base = base;
  }

  static async start(options: ConformanceOptions): Promise<Service> {
    const service = new Service(options, await realpath(await mkdtemp(join(tmpdir(), "drover-conformance-"))));
    try {
      await service.#setUp();
      return service;
    } catch (error) {
      await service.close();
      throw error;
    }
  }

  /** The project's directory, from outside and from inside. */
  get project(): { directory: string; root: string } {
    const directory = join(this.#base, "project");
    return { directory, root: this.workspace?.backend === "host" ? directory : "/workspace" };
  }

  async restart(changes?: Partial<DroverOptions>): Promise<void> {
    await this.#stopDrover();
    await this.#startDrover(changes);
  }

  /** The store's files, read by another process: closing one in this process would drop SQLite's locks on it. */
  async storedText(): Promise<string> {
    const entries = await readdir(join(this.#base, "data"), { withFileTypes: true });
    const files = entries.filter((entry) => entry.isFile()).map(({ name }) => join(this.#base, "data", name));
    return (await execa("cat", files, { encoding: "latin1" })).stdout;
  }

  async close(): Promise<void> {
    await this.#stopDrover();
    await this.model?.close();
    await removeTree(this.#base);
  }

  async #setUp(): Promise<void> {
    const { scripting, workspace } = this.options;
    const script: ModelScript = (request) =>
      this.override?.(request) ?? answerAside(scripting, request, SUMMARY) ?? this.playbook.reply(request);
    this.model = await startScriptedModel({ script, apiKey: this.apiKey, routes: scripting.routes, record: false });
    await mkdir(this.project.directory);
    await this.#startDrover();
    this.workspace = await this.drover.createWorkspace({ ...workspace, directory: this.project.directory });
  }

  async #startDrover(changes?: Partial<DroverOptions>): Promise<void> {
    const { driver, transport, drover: options } = this.options;
    const dataDir = join(this.#base, "data");
    const embedded = await createDrover({
      ...options,
      ...changes,
      dataDir,
      drivers: [driver],
      tools: this.tools,
      guards: GUARDS,
    });
    this.#embedded = embedded;
    const token = word("token");
    this.drover = transport === "http" ? connect({ url: (await embedded.listen({ token })).url, token }) : embedded;
  }

  async #stopDrover(): Promise<void> {
    for (const drover of new Set([this.drover, this.#embedded])) await drover?.close();
  }
}
