import type { CapabilityName } from "../../port/capabilities.ts";
import type { Driver } from "../../port/driver.ts";
import { CAPABILITY_NAMES } from "../../port/registry.ts";
import type { AgentScripting, Gap, ScriptedCalls } from "../scripting.ts";
import type { Stage } from "./stage.ts";

/** A CLI or a capability of the driver, a tool of the agent, a field of the scripting, or something that it must not lack. */
export type Need = "cli" | CapabilityName | Gap | `calls.${keyof ScriptedCalls}` | `scripting.${keyof AgentScripting}`;

export interface Scenario {
  readonly name: string;
  readonly needs: readonly Need[];
  run(stage: Stage): Promise<void>;
}

export function scenario(name: string, needs: readonly Need[], run: Scenario["run"]): Scenario {
  return { name, needs, run };
}

export function meets(need: Need, { driver, scripting }: { driver: Driver; scripting: AgentScripting }): boolean {
  if (need === "cli") return driver.caps.dependency !== undefined;
  const [holder, field = ""] = need.split(".");
  if (field) return Reflect.get(holder === "calls" ? scripting.calls : scripting, field) !== undefined;
  if (scripting.lacks?.some((gap) => gap === need)) return false;
  return CAPABILITY_NAMES.every((name) => name !== need || driver[name] !== undefined);
}
