import type { Driver } from "agent-drover/driver";
import { acpCompaction, acpStandby } from "../acp/index.ts";
import { commands } from "./capabilities/commands.ts";
import { erasure } from "./capabilities/erasure.ts";
import { fork } from "./capabilities/fork.ts";
import { goals } from "./capabilities/goals.ts";
import { models } from "./capabilities/models.ts";
import { menu } from "./capabilities/modes.ts";
import { core } from "./extension.ts";
import { dependency } from "./launch.ts";
import { GrokSettings } from "./settings.ts";
import { account, quota, signOut } from "./sign-in/account.ts";
import { login } from "./sign-in/login.ts";

export type { GrokSettings };

/** xAI's Grok Build, over ACP and its `_x.ai` methods. One process serves all the threads of an agent. */
export const grok: Driver<GrokSettings> = {
  runtime: core.extension.runtime,
  title: "Grok Build",
  caps: { dependency, needsCredential: true, toolGate: "broker" },
  settings: GrokSettings,
  prompt: (input) => core.prompt(input),
  steering: { accepts: ({ command }) => !command },
  standby: acpStandby(core),
  fork,
  erasure,
  compaction: acpCompaction(core),
  modes: { menu },
  planMode: { offered: async () => true },
  goals,
  commands,
  models,
  login,
  account,
  signOut,
  quota,
};
