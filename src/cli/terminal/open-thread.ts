import type { Agent, Drover, Input, Thread } from "../../api/types.ts";
import { flagOf } from "../../config/settings.ts";
import { DroverError, hasCode } from "../../port/errors.ts";
import { resolvePath } from "../../workspace/resolve-path.ts";
import { ifMissing, type ReachFlags, requireCredential, secretFrom } from "./reach.ts";

/** Marks the agents that the terminal made, and so may change. */
const MADE_HERE = { madeBy: "terminal" };
const AGENT_FLAGS = ["keyEnv", "credential", "baseUrl", "approvals", "demo"] as const;

export type ThreadFlags = ReachFlags & {
  readonly runtime?: string;
  readonly agent?: string;
  readonly thread?: string;
  readonly dir?: string;
  readonly network?: string;
  readonly keyEnv?: string;
  readonly credential?: string;
  readonly baseUrl?: string;
  readonly approvals?: "ask" | "allow" | "deny";
  readonly model?: string;
  readonly effort?: string;
  readonly mode?: string;
  readonly plan?: boolean;
};

export interface OpenThread extends AsyncDisposable {
  readonly thread: Thread;
}

export function needsData({ agent, thread, credential }: ThreadFlags): boolean {
  return (agent ?? thread ?? credential) !== undefined;
}

/** The thread that the flags name, or a new one of the agent that they name or describe. */
export async function openThread(drover: Drover, flags: ThreadFlags): Promise<OpenThread> {
  const found = flags.thread === undefined ? undefined : await findThread(drover, flags.thread);
  const agentId = found?.agentId ?? flags.agent;
  const changesAgent =
    flags.runtime ?? flags.agent ?? flags.dir ?? flags.network ?? AGENT_FLAGS.find((name) => flags[name]);
  // A token for one thread cannot read its agent, and need not.
  const existing = agentId
    ? await drover
        .getAgent(agentId)
        .catch((error) => (found && !changesAgent ? ifForbidden(error) : Promise.reject(error)))
    : undefined;
  const runtime = existing?.runtime ?? flags.runtime;
  if (!runtime && !found)
    refuse(
      flags.thread
        ? `There is no thread "${flags.thread}". Name a runtime to begin it.`
        : "Name a runtime, such as codex.",
    );
  if (existing) await checkFits(drover, existing, flags);

  const demo = flags.demo && runtime ? await (await import("../demo.ts")).startDemoModel(runtime) : undefined;
  const close = async (): Promise<void> => demo?.[Symbol.asyncDispose]();
  try {
    const { runtime: _, ...fields } = { ...(await agentFields(drover, flags)), ...demo?.agent };
    const settings = { model: flags.model, effort: flags.effort, permissionMode: flags.mode, planMode: flags.plan };
    if (existing && isMadeHere(existing)) await existing.update(fields);
    if (found) return { thread: await found.update(settings), [Symbol.asyncDispose]: close };
    const agent =
      existing ??
      (await drover.createAgent({
        ...fields,
        runtime: String(runtime),
        workspace: workspaceOf(flags),
        metadata: MADE_HERE,
      }));
    return {
      thread: await agent.createThread({ ...settings, externalId: flags.thread }),
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

async function findThread(drover: Drover, name: string): Promise<Thread | undefined> {
  const byId = await drover.getThread(name).catch(ifMissing);
  if (byId) return byId;
  if (name.startsWith("thr_")) throw new DroverError("not_found", `There is no thread "${name}".`);
  return (await drover.listThreads({ externalId: name })).items[0];
}

/** `approvals` is always set, so that what one command allowed is not allowed to the next. */
async function agentFields(drover: Drover, flags: ThreadFlags): Promise<Partial<Input<"createAgent">>> {
  const { keyEnv, credential, baseUrl, model, approvals = "ask" } = flags;
  const credentialId = credential === undefined ? undefined : (await requireCredential(drover, credential)).id;
  return { apiKey: secretFrom(keyEnv, "--key-env"), credentialId, baseUrl, model, approvals };
}

/** A flag is never silently dropped: one that an existing agent cannot follow is refused. */
async function checkFits(drover: Drover, agent: Agent, flags: ThreadFlags): Promise<void> {
  if (flags.runtime && flags.runtime !== agent.runtime)
    refuse(`That agent runs ${agent.runtime}, and not ${flags.runtime}.`);
  if (flags.agent && flags.agent !== agent.id) refuse(`That thread belongs to the agent ${agent.id}.`);
  const misplaced = isMadeHere(agent) ? undefined : AGENT_FLAGS.find((name) => flags[name]);
  if (misplaced) refuse(`${flagOf(misplaced)} would change the agent ${agent.id}, which was set up elsewhere.`);
  if (flags.dir === undefined && flags.network === undefined) return;
  const [{ directory, network = "none" }, wanted] = [await drover.getWorkspace(agent.workspaceId), workspaceOf(flags)];
  if (flags.dir !== undefined && directory !== wanted.directory)
    refuse(`That agent works in ${directory ?? "a workspace of its own"}. Leave out --dir.`);
  if (flags.network !== undefined && String(network) !== String(wanted.network))
    refuse(`That agent's network is ${network}. Leave out --network.`);
}

/** The current directory means nothing to a service on another machine. */
function workspaceOf({ url, dir, network }: ThreadFlags): Input<"createWorkspace"> {
  const isHere = url === undefined || /^(127\.0\.0\.1|localhost|\[::1\])$/.test(URL.parse(url)?.hostname ?? "");
  return {
    directory: isHere ? resolvePath(dir ?? ".") : dir,
    network: network === "none" || network === "public" ? network : network?.split(",").map((host) => host.trim()),
  };
}

function isMadeHere({ metadata }: Agent): boolean {
  return metadata.madeBy === MADE_HERE.madeBy;
}

function ifForbidden(error: unknown): undefined {
  if (!hasCode(error, "forbidden")) throw error;
}

function refuse(problem: string): never {
  throw new DroverError("invalid_request", problem);
}
