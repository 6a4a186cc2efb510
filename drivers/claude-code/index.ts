import type { Driver } from "agent-drover/driver";
import { commands } from "./commands.ts";
import { compaction } from "./compaction.ts";
import { dependency } from "./dependency.ts";
import { fork } from "./fork.ts";
import { MODE_MENU } from "./modes.ts";
import { models } from "./offer.ts";
import { prompt } from "./prompt.ts";
import { erasure } from "./session-files.ts";
import { Settings } from "./settings.ts";
import { account, signOut } from "./sign-in/account.ts";
import { login } from "./sign-in/login.ts";
import { quota } from "./sign-in/quota.ts";
import { standby } from "./standby.ts";

export type { Settings as ClaudeCodeSettings };

/** Anthropic's Claude Code CLI, over stream-json. Each thread has a process of its own. */
export const claudeCode: Driver<Settings> = {
  runtime: "claude-code",
  title: "Claude Code",
  caps: { dependency, needsCredential: true, toolGate: "broker", forkNeedsRuntime: true },
  settings: Settings,
  prompt,
  steering: { accepts: ({ command }) => command === undefined },
  standby,
  fork,
  erasure,
  compaction,
  modes: { menu: MODE_MENU },
  planMode: { offered: async () => true },
  commands,
  models,
  login,
  account,
  signOut,
  quota,
};
