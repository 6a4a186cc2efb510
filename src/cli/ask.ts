import { type AskOptions, Screen } from "./terminal/screen.ts";

/** One question, for a command that otherwise reads nothing. Ctrl-C means what it does elsewhere. */
export async function askOnce(question: string, options?: AskOptions): Promise<string> {
  using screen = new Screen({ onInterrupt: () => process.kill(process.pid, "SIGINT") });
  return await screen.ask(question, options);
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await askOnce(`${question} [y/N] `)).trim());
}
