import { type CommandProvider, type CommandResult, Failure } from "agent-drover/driver";
import { type AcpSession, acpCommands, commandsOf, stateOf } from "../../acp/index.ts";
import { core } from "../extension.ts";
import type { GrokSettings } from "../settings.ts";
import { SessionInfo } from "../wire.ts";

export const commands: CommandProvider<GrokSettings> = {
  ...acpCommands(core),

  async read(thread, { name }, signal): Promise<CommandResult> {
    const reader = READERS.get(name);
    if (!reader) throw new Failure("command_unavailable", `Grok has no read command "${name}".`);
    using lease = await core.inspect(thread, signal);
    // Unlike a list of commands, the status of a lost session must not be a replacement's.
    if (stateOf(thread).sessionId && !stateOf(lease.session.thread).sessionId) {
      throw new Failure("history_lost", "Grok could not restore the thread's session.");
    }
    return await reader(lease.session, signal);
  },
};

const READERS = new Map([
  ["status", readStatus],
  ["skills", readSkills],
]);

async function readStatus(session: AcpSession, signal: AbortSignal): Promise<CommandResult> {
  const { model, context } = (await session.request("_x.ai/session/info", {}, { result: SessionInfo, signal })).result;
  const data = { sessionId: session.id, model, usedTokens: context?.used, maxTokens: context?.total };
  return {
    data,
    text: Object.entries(data)
      .map((field) => field.join(": "))
      .join("\n"),
  };
}

async function readSkills(session: AcpSession, signal: AbortSignal): Promise<CommandResult> {
  const all = await commandsOf(session, signal);
  const skills = all.filter(({ skill }) => skill).map(({ name, description }) => ({ name, description }));
  return {
    data: { skills },
    text: skills.map(({ name, description }) => `${name}: ${description}`).join("\n") || "None.",
  };
}
