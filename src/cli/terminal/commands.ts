import type { Drover, ModelCatalog, Thread } from "../../api/types.ts";
import { DroverError } from "../../port/errors.ts";
import { describeAccount } from "./account.ts";
import { harmless, paint } from "./text.ts";
import { diffLines } from "./view.ts";

export interface CommandScope {
  readonly drover: Drover;
  readonly thread: Thread;
  switchTo(thread: Thread): void;
  leave(): void;
}

interface SlashCommand {
  readonly hint?: string;
  readonly help: string;
  /** Returns what to say. */
  run(scope: CommandScope, args: string): Promise<string | undefined>;
}

const COMMANDS = new Map<string, SlashCommand>(
  Object.entries({
    help: { help: "list these, and the runtime's own commands", run: help },
    model: { hint: "[ID]", help: "list the models, or choose one", run: model },
    effort: { hint: "[ID]", help: "list the model's reasoning efforts, or choose one", run: effort },
    mode: { hint: "[ID]", help: "list the permission modes, or choose one", run: mode },
    plan: { hint: "[on|off]", help: "switch plan mode", run: plan },
    goal: { hint: "[TEXT|pause|resume|clear]", help: "show, set or control the goal", run: goal },
    diff: { help: "show all that has changed in the workspace", run: diff },
    compact: { help: "have the runtime compact its context", run: compact },
    fork: { help: "go on in a copy of this thread", run: async (scope) => goOnIn(scope, await scope.thread.fork()) },
    new: { help: "begin a new thread with this agent", run: begin },
    account: { help: "show the account and its quota", run: account },
    quit: { help: "leave", run: async ({ leave }) => void leave() },
  } satisfies Record<string, SlashCommand>),
);

/** Runs one of the chat's own commands, or else one of the runtime's. What it returns is harmless. */
export async function runSlashCommand(scope: CommandScope, name: string, args: string): Promise<string | undefined> {
  const own = COMMANDS.get(name);
  if (own?.run === diff) return diff(scope);
  const said = await (own ? own.run(scope, args) : runtimeCommand(scope, name, args));
  return said && harmless(said);
}

export function completeCommand(line: string): string[] {
  return line ? [...COMMANDS.keys()].map((name) => `/${name}`).filter((command) => command.startsWith(line)) : [];
}

async function runtimeCommand({ thread }: CommandScope, name: string, args: string): Promise<string | undefined> {
  const { text, data } = await thread.command(name, args || undefined);
  return text ?? JSON.stringify(data, null, 2);
}

async function help({ thread }: CommandScope): Promise<string> {
  const runtimes = (await thread.controls()).commands.filter(({ name }) => !COMMANDS.has(name));
  const rows = [
    ...[...COMMANDS].map(([name, command]) => [name, command.hint, command.help]),
    ...runtimes.map(({ name, inputHint, description }) => [name, inputHint, description.split("\n")[0]]),
  ];
  return rows.map(([name, hint = "", text]) => `${`/${name} ${hint}`.padEnd(32)} ${text}`).join("\n");
}

async function catalogOf({ drover, thread }: CommandScope): Promise<ModelCatalog> {
  const [catalog, chosen] = await Promise.all([
    drover.call("listModels", { id: thread.agentId }),
    drover.getThread(thread.id),
  ]);
  return { ...catalog, model: chosen.model ?? catalog.model, effort: chosen.effort ?? catalog.effort };
}

async function model(scope: CommandScope, id: string): Promise<string> {
  if (id) return `The model is now ${(await scope.thread.update({ model: id, effort: null })).model}.`;
  const catalog = await catalogOf(scope);
  return menu(catalog.models, catalog.model);
}

async function effort(scope: CommandScope, id: string): Promise<string> {
  if (id) return `The effort is now ${(await scope.thread.update({ effort: id })).effort}.`;
  const catalog = await catalogOf(scope);
  const current = catalog.models.find((each) => each.id === catalog.model || each.resolvedId === catalog.model);
  return menu(current?.efforts ?? [], catalog.effort);
}

async function mode({ thread }: CommandScope, id: string): Promise<string> {
  if (id) return `The mode is now ${(await thread.update({ permissionMode: id })).permissionMode}.`;
  const { permissionModes, permissionMode } = await thread.controls();
  return menu(permissionModes, permissionMode);
}

async function plan({ thread }: CommandScope, given: string): Promise<string> {
  if (!["", "on", "off"].includes(given)) throw new DroverError("invalid_request", "/plan takes on or off.");
  const planMode = given ? given === "on" : !(await thread.controls()).planMode;
  await thread.update({ planMode });
  return `Plan mode is ${planMode ? "on" : "off"}.`;
}

async function goal(scope: CommandScope, args: string): Promise<string | undefined> {
  const { thread } = scope;
  const isStructured = (await thread.controls()).capabilities.goals;
  const isControl = args === "pause" || args === "clear";
  if (!isStructured || (args && !isControl)) return runtimeCommand(scope, "goal", args);
  const current = await (isControl ? thread.controlGoal(args) : thread.goal());
  return current ? `Goal (${current.status}): ${current.objective}` : "There is no goal.";
}

async function diff({ drover, thread }: CommandScope): Promise<string> {
  const workspace = await drover.getWorkspace((await drover.getAgent(thread.agentId)).workspaceId);
  const patch = await workspace.diff();
  return patch ? diffLines(patch).join("\n") : paint("dim", "Nothing has changed.");
}

async function compact({ thread }: CommandScope): Promise<string | undefined> {
  return (await thread.compact()).status === "completed" ? "The context is compacted." : undefined;
}

async function begin(scope: CommandScope): Promise<string> {
  const { agentId, model, effort, permissionMode, planMode } = await scope.drover.getThread(scope.thread.id);
  const agent = await scope.drover.getAgent(agentId);
  return goOnIn(scope, await agent.createThread({ model, effort, permissionMode, planMode }));
}

function goOnIn({ thread: left, switchTo }: CommandScope, thread: Thread): string {
  switchTo(thread);
  return `Now in ${thread.id}. The thread before was ${left.id}.`;
}

async function account({ drover, thread }: CommandScope): Promise<string> {
  const { credentialId } = await drover.getAgent(thread.agentId);
  return credentialId ? describeAccount(await drover.getCredential(credentialId)) : "This agent has no credential.";
}

function menu(options: readonly { id: string; name: string; description?: string }[], chosen?: string): string {
  const rows = options.map(
    ({ id, name, description }) => `${id === chosen ? "*" : " "} ${id.padEnd(24)} ${description ?? name}`,
  );
  return rows.join("\n") || "There are none to choose from.";
}
