import { posix } from "node:path";
import { z } from "zod";
import type { ApprovalCall } from "../port/decisions.ts";
import { mayRun, surelyRuns } from "./commands.ts";
import { matchesPath, matchesWord } from "./glob.ts";
import { onlyRead } from "./read-only.ts";
import { readScript } from "./shell-reader.ts";
import { EDIT_TOOLS, ExecInput, type Target, targetsOf } from "./targets.ts";

export const Verdict = z.enum(["allow", "ask", "deny"]);
export type Verdict = z.infer<typeof Verdict>;

const pattern = z.string().trim().min(1).max(1000);

export const ApprovalRule = z
  .strictObject({
    tool: pattern
      .optional()
      .describe("A tool's name; `*` is a wildcard. `write`, `edit` and `apply_patch` each stand for all three."),
    command: pattern
      .refine(isOneCommand, "Expected the first words of one command, with no operator, variable or redirection")
      .optional()
      .describe("The first words of a command, such as `git status`; `*` is a wildcard within a word."),
    path: pattern
      .optional()
      .describe("A file or directory of a file tool, from the project's root unless absolute; `*` and `**` work."),
    decision: Verdict,
    reason: pattern.optional().describe("What the agent is told of a denial."),
  })
  .refine(({ command, path }) => !(command && path), "A rule takes `command` or `path`: no call has both")
  .refine(
    ({ tool, command }) => !(tool && command) || matchesWord(tool, "exec"),
    "`command` applies only to the tool `exec`, which is its name on every runtime",
  )
  .describe("Applies to a call that fits all of its fields. With only `decision`, it applies to every call.");
export type ApprovalRule = z.infer<typeof ApprovalRule>;

export const ApprovalPolicy = z
  .union([Verdict, z.array(ApprovalRule).max(1000)])
  .describe("Who answers approvals: a person (`ask`), `allow`, `deny`, or the first rule that applies, else a person.");
export type ApprovalPolicy = z.infer<typeof ApprovalPolicy>;

export interface Ruling {
  readonly decision: Verdict;
  /** For the agent to read. */
  readonly reason?: string;
}

const READ_TOOLS: readonly string[] = ["read", "search", "web_search", "web_fetch"];

/**
 * Each command of a script and each file of a patch gets the first rule that applies, and the strictest ruling stands.
 * Doubt never allows: an `allow` rule applies only where it surely fits, and any other wherever it might.
 */
export function ruleOn(
  policy: ApprovalPolicy,
  call: ApprovalCall,
  { root, planMode }: { readonly root: string; readonly planMode: boolean },
): Ruling {
  const rules = typeof policy === "string" ? [{ decision: policy }] : policy;
  const tests = rules
    .filter((rule) => coversTool(rule, call.toolName))
    .map((rule) => ({ rule, fits: testOf(rule, root) }));
  const targets = targetsOf(call, root);
  const applied = targets.map((target) => tests.find(({ fits }) => fits(target))?.rule);

  const denial = applied.find((rule) => rule?.decision === "deny");
  if (denial) return { decision: "deny", reason: denialReason(denial) };
  if (applied.some((rule) => rule?.decision !== "allow")) return { decision: "ask" };
  if (!planMode || READ_TOOLS.includes(call.toolName)) return { decision: "allow" };
  const commands = targets.flatMap((target) => (target.kind === "command" ? target.command : []));
  const cwd = ExecInput.safeParse(call.input).data?.cwd ?? ".";
  if (commands.length > 0 && onlyRead(commands, { root, cwd })) return { decision: "allow" };
  return { decision: "deny", reason: "Plan mode is on, and this call could change something. Only read, and plan." };
}

function coversTool({ tool = "*" }: ApprovalRule, toolName: string): boolean {
  return matchesWord(tool, toolName) || (EDIT_TOOLS.includes(tool) && EDIT_TOOLS.includes(toolName));
}

function testOf({ command, path, decision }: ApprovalRule, root: string): (target: Target) => boolean {
  const mustBeSure = decision === "allow";
  if (command !== undefined) {
    const prefix = readScript(command)[0]?.words.map((word) => word.text) ?? [command];
    while (prefix.at(-1) === "*") prefix.pop();
    return (target) => target.kind === "command" && (mustBeSure ? surelyRuns : mayRun)(target.command, prefix);
  }
  if (path !== undefined) {
    // Whoever forbids `.env` means every `.env`.
    const isBareName = !/\/./.test(path) && !/^\.\.?\/?$|^\//.test(path);
    const glob = posix.resolve(root, !mustBeSure && isBareName ? `**/${path}` : path);
    return (target) => target.kind === "file" && (target.path ? matchesPath(glob, target.path) : !mustBeSure);
  }
  return () => true;
}

function denialReason({ reason, command, path, tool }: ApprovalRule): string {
  const subject = command ?? path ?? tool;
  if (reason) return reason;
  if (!subject) return "The approval policy denies this call.";
  return `The approval policy denies \`${subject}\`, and any call that might come to the same.`;
}

function isOneCommand(text: string): boolean {
  const commands = readScript(text);
  return commands.length === 1 && commands.every(({ plain }) => plain);
}
