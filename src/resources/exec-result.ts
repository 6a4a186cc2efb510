import { Failure } from "../port/errors.ts";
import type { ExecEvent, ExecResult } from "./workspace-files.ts";

const KEPT_CHARACTERS = 2 ** 20;

/** Follows a command to its exit, and keeps the end of each output. */
export async function execResultOf(events: AsyncIterable<ExecEvent>): Promise<ExecResult> {
  const outputs = { stdout: "", stderr: "" };
  for await (const event of events) {
    if (event.type === "exit") {
      const { type: _, ...exit } = event;
      const truncated = Object.values(outputs).some(({ length }) => length > KEPT_CHARACTERS);
      const [stdout, stderr] = [outputs.stdout.slice(-KEPT_CHARACTERS), outputs.stderr.slice(-KEPT_CHARACTERS)];
      return { ...exit, stdout, stderr, truncated };
    }
    const output = outputs[event.type] + event.text;
    // Cutting copies the text, so it is done seldom.
    outputs[event.type] = output.length > 4 * KEPT_CHARACTERS ? output.slice(-2 * KEPT_CHARACTERS) : output;
  }
  throw new Failure("workspace_unavailable", "The command's output ended before its exit.");
}
