import type { Driver } from "agent-drover/driver";
import { acpCommands } from "./capabilities/commands.ts";
import { acpCompaction } from "./capabilities/compaction.ts";
import { acpFork } from "./capabilities/fork.ts";
import { acpModels } from "./capabilities/models.ts";
import { acpModes, acpPlanMode } from "./capabilities/modes.ts";
import { acpStandby } from "./capabilities/standby.ts";
import type { AcpCore } from "./core.ts";

/** All that plain ACP can do. Spread it into a driver, then replace or remove what differs for its agent. */
export function acpDriver<Settings>(core: AcpCore<Settings>): Required<Pick<Driver<Settings>, Provided>> {
  return {
    runtime: core.extension.runtime,
    prompt: (input) => core.prompt(input),
    standby: acpStandby(core),
    fork: acpFork(core),
    compaction: acpCompaction(core),
    modes: acpModes(core),
    planMode: acpPlanMode(core),
    commands: acpCommands(core),
    models: acpModels(core),
  };
}

type Provided = "runtime" | "prompt" | "standby" | "fork" | "compaction" | "modes" | "planMode" | "commands" | "models";
