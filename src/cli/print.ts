import type { StoredEvent } from "../api/types.ts";

export type Printer = (event: StoredEvent) => void;

export function jsonPrinter(): Printer {
  return (event) => void process.stdout.write(`${JSON.stringify(event)}\n`);
}

/** The agent's words go to stdout and all else to stderr, so the answer can be piped. */
export function textPrinter(): Printer {
  let midLine = false;
  const endLine = (): void => {
    if (midLine) process.stdout.write("\n");
    midLine = false;
  };
  return (event) => {
    if (event.type === "text_delta") {
      process.stdout.write(harmless(event.delta));
      midLine = !event.delta.endsWith("\n");
      return;
    }
    const note = noteOn(event);
    if (note || event.type === "text_end" || event.type === "agent_end") endLine();
    if (note) process.stderr.write(`${harmless(note)}\n`);
  };
}

function noteOn(event: StoredEvent): string | undefined {
  switch (event.type) {
    case "tool_call_start":
      return `> ${event.toolName} ${JSON.stringify(event.input)}`;
    case "tool_call_end":
      return event.status === "completed" ? undefined : `> ${event.toolName} ${event.status}`;
    case "runtime_notice":
      return `Notice: ${event.message}`;
    default:
      return undefined;
  }
}

/** An agent's output must not drive the terminal. */
export function harmless(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}
