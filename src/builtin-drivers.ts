/** The composition root: the one file that names the built-in runtimes. */

import { acp, gemini, opencode } from "../drivers/acp/index.ts";
import { claudeCode } from "../drivers/claude-code/index.ts";
import { scripting as claudeCodeScripting } from "../drivers/claude-code/scripting.ts";
import { codex } from "../drivers/codex/index.ts";
import { scripting as codexScripting } from "../drivers/codex/scripting.ts";
import { grok } from "../drivers/grok/index.ts";
import { scripting as grokScripting } from "../drivers/grok/scripting.ts";
import { loop } from "../drivers/loop/driver.ts";
import { loopScripting } from "../drivers/loop/scripting.ts";
import type { Driver } from "./port/driver.ts";
import type { AgentScripting } from "./testing/scripting.ts";

export { AcpDefinition, defineAcpRuntime } from "../drivers/acp/index.ts";

export const builtinDrivers: readonly Driver[] = [codex, claudeCode, grok, acp, opencode, gemini, loop];

/** The runtimes that `--demo` runs against the scripted model. */
export const demoScriptings: Readonly<Record<string, AgentScripting>> = {
  [codex.runtime]: codexScripting,
  [claudeCode.runtime]: claudeCodeScripting,
  [grok.runtime]: grokScripting,
  [loop.runtime]: loopScripting,
};

/** A driver of the user's replaces the built-in one of its name. */
export function withBuiltinDrivers(drivers: readonly Driver[] = []): Driver[] {
  const replaced = new Set(drivers.map(({ runtime }) => runtime));
  return [...builtinDrivers.filter(({ runtime }) => !replaced.has(runtime)), ...drivers];
}
