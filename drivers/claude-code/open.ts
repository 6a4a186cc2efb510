import { randomUUID } from "node:crypto";
import {
  Failure,
  type JsonObject,
  type Lease,
  type ProcessKey,
  type ProcessScope,
  type ProcessSpec,
  type ThreadContext,
} from "agent-drover/driver";
import { Choices } from "./choices.ts";
import { dependency } from "./dependency.ts";
import { brokerRoutes, sessionArgs, spawnOptions } from "./launch.ts";
import { leaseCli } from "./lease.ts";
import { readProject } from "./project.ts";
import { Session } from "./session.ts";
import { hasLostMessages } from "./session-files.ts";
import type { Settings } from "./settings.ts";
import { State } from "./state.ts";

export interface OpenOptions {
  readonly signal: AbortSignal;
  /** For the CLI's StructuredOutput tool. It holds for the life of a process. */
  readonly jsonSchema?: JsonObject;
}

/** Leases the thread's process, on the native session that the thread's state names. */
export async function openSession(thread: ThreadContext<Settings>, options: OpenOptions): Promise<Lease<Session>> {
  const { instructions, projectConfig, workspace } = thread.agent;
  const spec: ProcessSpec<Session> = {
    key: keyOf(thread),
    fingerprint: [instructions, projectConfig, workspace.networkOpen, options.jsonSchema],
    start: (scope) => start(thread, scope, options.jsonSchema),
    stop: ({ control }) => control.end(),
  };
  const lease = await leaseCli(thread.agent, spec, options.signal);
  if (lease.client.serves(State.parse(thread.state))) return lease;
  lease[Symbol.dispose]();
  await lease.scope.close();
  return leaseCli(thread.agent, spec, options.signal);
}

/** The thread's session, if it is open. */
export function peekSession(thread: ThreadContext): Session | undefined {
  return thread.agent.processes.peek(keyOf(thread));
}

function keyOf(thread: ThreadContext): ProcessKey<Session> {
  return { name: "Claude Code", threadId: thread.id };
}

async function start(thread: ThreadContext<Settings>, scope: ProcessScope, jsonSchema?: JsonObject): Promise<Session> {
  const { agent } = thread;
  const state = State.parse(thread.state);
  const id = state.sessionId ?? randomUUID();
  const choices = new Choices(thread);
  let session: Session | undefined;
  // It is read while the CLI starts. A file that cannot be read is for the CLI to refuse.
  const isDamaged = (): Promise<boolean> => hasLostMessages(agent, state).catch(() => false);
  const seemsDamaged = isDamaged();
  const [launcher, project, grant] = await Promise.all([
    agent.launchers.resolve(dependency),
    readProject(agent),
    scope.broker({ ...brokerRoutes(agent), onFault: ({ failure }) => session?.onBrokerFault(failure) }),
  ]);
  const args = [...sessionArgs(state, id), ...choices.launchArgs];
  const process = await scope.spawn(spawnOptions({ agent, command: launcher.path, grant, project, args }));
  session = new Session(process, { id, thread, choices, scope });
  const { claude_code_version: version } = await session.initialize({
    appendSystemPrompt: [agent.instructions, project.instructions].filter(Boolean).join("\n\n") || undefined,
    // Otherwise a session keeps the instructions of its first turn for good.
    systemPromptSnapshot: false,
    forwardSubagentText: true,
    askWhenAutoModeCannotCheck: true,
    jsonSchema,
  });
  // Again, since the thread's last process may have been writing still.
  if ((await seemsDamaged) && (await isDamaged()))
    throw new Failure("history_lost", "Claude Code did not save all of the conversation, as on a full disk.");
  // Ahead of the first turn, so that a standby has connected to the host's tools. That turn reports a failure.
  await choices.apply(thread, session.control);
  if (version) agent.launchers.observeVersion(dependency, version);
  return session;
}
