import type { Command } from "agent-drover/driver";
import type { AdvertisedCommands } from "../wire.ts";

/** Grok's others switch its permissions or plugins, only draw in its terminal, or go on after the turn for days. */
const OFFERED = new Map<string, Command["kind"]>([
  ["compact", "operation"],
  ["goal", "turn"],
]);

const READ_COMMANDS: readonly Command[] = [
  { name: "status", kind: "read", description: "Show the native session, its model and how full its context is." },
  { name: "skills", kind: "read", description: "List the skills that Grok can use." },
];

/** The commands that users may run. */
export function commandsOf({ availableCommands }: AdvertisedCommands): Command[] {
  const own = availableCommands.flatMap(({ name, description = "", input, _meta }): Command[] => {
    const skill = _meta?.scope !== undefined;
    const kind = skill ? "turn" : OFFERED.get(name);
    return kind ? [{ name, description, kind, inputHint: input?.hint, ...(skill && { skill }) }] : [];
  });
  return [...READ_COMMANDS.filter((read) => !own.some(({ name }) => name === read.name)), ...own];
}
