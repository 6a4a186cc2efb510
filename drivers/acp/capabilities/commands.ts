import { setTimeout } from "node:timers/promises";
import { type Command, type CommandProvider, Failure } from "agent-drover/driver";
import type { AcpCore } from "../core.ts";
import type { AcpSession } from "../session.ts";

/** Agents advertise their commands just after a session opens, or never. */
const ADVERTISE_WAIT_MS = 2000;
const COMPACTION_COMMANDS = ["compact", "compress"];

/** The agent's own commands. ACP runs each as a prompt, so none is a `read` command. */
export function acpCommands<Settings>(core: AcpCore<Settings>): CommandProvider<Settings> {
  return {
    async list(thread, signal): Promise<Command[]> {
      using lease = await core.inspect(thread, signal);
      return await commandsOf(lease.session, signal);
    },
    async read(_thread, { name }): Promise<never> {
      throw new Failure("command_unavailable", `The agent has no read command "${name}".`);
    },
  };
}

export async function commandsOf(session: AcpSession, signal: AbortSignal): Promise<Command[]> {
  await Promise.race([session.advertised.promise, setTimeout(ADVERTISE_WAIT_MS, undefined, { signal, ref: false })]);
  session.advertised.resolve();
  const commands = session.commands.map(
    (command): Command => (COMPACTION_COMMANDS.includes(command.name) ? { ...command, kind: "operation" } : command),
  );
  return session.connection.extension.commands?.(commands) ?? commands;
}
