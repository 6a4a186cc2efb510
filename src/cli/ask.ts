import { type AskOptions, Screen } from "./terminal/screen.ts";

/** One question, for a command that otherwise reads nothing. Ctrl-C and Ctrl-D interrupt the command. */
export async function askOnce(question: string, options?: AskOptions): Promise<string> {
  const interrupt = (): void => void process.kill(process.pid, "SIGINT");
  using screen = new Screen({ onInterrupt: interrupt });
  return await screen.ask(question, options).catch((error: unknown) => {
    if (!options?.signal?.aborted) interrupt();
    throw error;
  });
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await askOnce(`${question} [y/N] `)).trim());
}
