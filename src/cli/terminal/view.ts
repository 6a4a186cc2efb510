import { describeTool, revealControls, type ToolDescription } from "../../chat/describe.ts";
import { ChatFold } from "../../chat/fold.ts";
import type { ChatPart, ToolPart } from "../../chat/message.ts";
import type { StoredEvent } from "../../port/events.ts";
import { harmless, paint, type Style } from "./text.ts";

const OUTPUT_LINES = 8;
const DIFF_LINES = 40;
const LINE_LENGTH = 200;
const STEP_MARKS = { pending: "[ ]", in_progress: "[>]", completed: "[x]" };
const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

export interface Outlets {
  /** The agent's answer. */
  words(text: string): void;
  /** All else. */
  notes(text: string): void;
}

/** Shows a thread's events as text. Nothing that it writes holds a control character of the agent's. */
export class View {
  readonly #fold = new ChatFold();
  readonly #outlets: Outlets;
  /** The outlet whose last line is unfinished. */
  #open: keyof Outlets | undefined;
  /** The call that the last line was about. */
  #lastCall: string | undefined;

  constructor(outlets: Outlets) {
    this.#outlets = outlets;
  }

  show(event: StoredEvent): void {
    const part = this.#fold.add(event);
    if (event.type === "text_delta" || event.type === "command_output") this.#stream("words", event.delta);
    else if (event.type === "reasoning_delta") this.#stream("notes", event.delta);
    else if (part?.type === "tool") this.#showCall(event, part);
    else if (event.type === "text_end" || event.type === "reasoning_end" || event.type === "agent_end") this.#endLine();
    else this.note(noteOn(event, part));
  }

  /** Whole lines, which the caller has made harmless. */
  note(text: string | undefined): void {
    if (!text) return;
    this.#endLine();
    this.#lastCall = undefined;
    this.#outlets.notes(`${text}\n`);
  }

  #showCall(event: StoredEvent, call: ToolPart): void {
    const hasEnded = event.type === "tool_call_end" || event.type === "tool_call_late_result";
    if (!hasEnded && event.type !== "tool_call_start") return;
    const description = describeTool(call);
    const indent = call.parentToolCallId ? "  " : "";
    // Calls run side by side, so a result says again whose it is unless it follows its own heading.
    if (!hasEnded || (this.#lastCall !== call.toolCallId && !call.approval)) {
      const subject = shorten(description.subject.replaceAll("\n", " "));
      this.note(`${indent}${paint("cyan", `> ${shorten(description.verb)}`)} ${harmless(subject)}`);
    }
    if (hasEnded) this.note(outcomeOf(call, description));
    this.#lastCall = call.toolCallId;
  }

  #stream(outlet: keyof Outlets, text: string): void {
    if (this.#open !== outlet) this.#endLine();
    this.#outlets[outlet](outlet === "notes" ? text.replace(/[^\n]+/g, (line) => paint("dim", line)) : harmless(text));
    this.#open = text.endsWith("\n") ? undefined : outlet;
    this.#lastCall = undefined;
  }

  #endLine(): void {
    if (this.#open) this.#outlets[this.#open]("\n");
    this.#open = undefined;
  }
}

export function diffLines(diff: string): string[] {
  const lines = diff.replace(/\r?\n$/, "").split(/\r?\n/);
  return lines.map((line) => paint(DIFF_STYLES[line.charAt(0)] ?? "dim", revealControls(line)));
}

export function changeLines({ changes }: ToolDescription): string[] {
  return changes.flatMap(({ path, kind, movedTo, diff }) => [
    paint("bold", revealControls(`${kind} ${path}${movedTo ? ` to ${movedTo}` : ""}`)),
    ...diffLines(diff),
  ]);
}

function outcomeOf({ status, approval, toolName }: ToolPart, description: ToolDescription): string {
  // A person who was asked has seen the diff, and a file that was read is no news.
  const wasShown = approval !== undefined && !approval.decidedBy?.startsWith("drover:");
  const isDone = status === "completed";
  const diff = isDone && !wasShown ? changeLines(description) : [];
  const output = isDone && (toolName === "read" || description.changes.length > 0) ? "" : description.output.trimEnd();
  const lines = [
    ...first(DIFF_LINES, diff),
    ...first(OUTPUT_LINES, output ? output.split("\n").map((line) => paint("dim", shorten(line))) : []),
    ...(isDone ? [] : [paint(status === "failed" ? "red" : "yellow", status)]),
  ];
  return lines.map((line) => `  ${line}`).join("\n");
}

function noteOn(event: StoredEvent, part: ChatPart | undefined): string | undefined {
  if (part?.type === "notice") return paint("yellow", `Notice: ${part.message}`);
  if (part?.type === "steer")
    return paint(
      "dim",
      part.returnedBecause ? `Not delivered (${part.returnedBecause}): ${part.text}` : `Steered: ${part.text}`,
    );
  switch (event.type) {
    case "plan_update":
      return harmless(event.steps.map(({ status, text }) => `  ${STEP_MARKS[status]} ${text}`).join("\n"));
    case "runtime_status":
      return paint("dim", `(${event.code})`);
    case "text_retracted":
      return event.text && paint("yellow", "(The runtime took back the end of that, and is trying again.)");
    case "goal_update":
      return paint("dim", event.goal ? `Goal (${event.goal.status}): ${event.goal.objective}` : "The goal is cleared.");
    default:
      return undefined;
  }
}

function first(count: number, lines: string[]): string[] {
  return lines.length > count
    ? [...lines.slice(0, count), paint("dim", `… ${lines.length - count} more lines`)]
    : lines;
}

function shorten(line: string): string {
  return line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line;
}
