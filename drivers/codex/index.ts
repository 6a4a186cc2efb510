import type { Driver } from "agent-drover/driver";
import { account, signOut } from "./account.ts";
import { commands } from "./commands.ts";
import { compaction } from "./compaction.ts";
import { erasure } from "./erasure.ts";
import { fork } from "./fork.ts";
import { goals } from "./goals.ts";
import { dependency } from "./launch.ts";
import { login } from "./login.ts";
import { models } from "./models.ts";
import { menu } from "./modes.ts";
import { prompt } from "./prompt.ts";
import { quota } from "./quota.ts";
import { CodexSettings } from "./settings.ts";
import { standby } from "./standby.ts";

export type { CodexSettings };

/** OpenAI's Codex CLI, over `codex app-server`. One process serves all the threads of an agent. */
export const codex: Driver<CodexSettings> = {
  runtime: "codex",
  title: "Codex",
  caps: {
    dependency,
    needsCredential: true,
    reportsNoCost: true,
    toolGate: "broker",
    forkNeedsRuntime: true,
    operatorSettings: ["config"],
  },
  settings: CodexSettings,
  prompt,
  steering: { accepts: () => true },
  standby,
  fork,
  erasure,
  compaction,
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
