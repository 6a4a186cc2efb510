import { createHash } from "node:crypto";
import type { Verdict } from "../policy/rules.ts";
import { MAX_TOOL_NAME, type Tool } from "./tool.ts";

/** A tool as one agent has it. */
export interface Offer {
  readonly tool: Tool;
  readonly policy: Verdict;
}

export function offer(tool: Tool, policy: Verdict | undefined): Offer {
  return { tool, policy: policy ?? (tool.permission === "read" ? "allow" : "ask") };
}

/** By the names that a model sees. `server.tool` becomes `server_tool`, with a digest if that is taken or too long. */
export function byModelName(offers: readonly Offer[]): Map<string, Offer> {
  const named = new Map<string, Offer>();
  for (const entry of offers) {
    const name = entry.tool.name.replace(/[^\w-]/g, "_");
    const fits = name.length <= MAX_TOOL_NAME && !named.has(name);
    named.set(fits ? name : `${name.slice(0, MAX_TOOL_NAME - 9)}_${shortDigest(entry.tool.name, 8)}`, entry);
  }
  return named;
}

export function shortDigest(value: unknown, length: number): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, length);
}
