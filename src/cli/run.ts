import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Drover, Turn } from "../api/types.ts";
import { createDrover } from "../create-drover.ts";
import { DroverError } from "../port/errors.ts";
import { answerCard } from "./ask.ts";
import { startDemoModel } from "./demo.ts";
import { EXIT, reportError } from "./exit.ts";
import { dataDirectory } from "./paths.ts";
import { jsonPrinter, type Printer, textPrinter } from "./print.ts";

export interface RunOptions {
  readonly runtime: string;
  readonly prompt: string;
  readonly dir: string;
  readonly keyEnv?: string;
  readonly baseUrl?: string;
  readonly model?: string;
  readonly effort?: string;
  readonly approvals?: "ask" | "allow" | "deny";
  readonly json?: boolean;
  readonly data?: string;
  readonly demo?: boolean;
  readonly allowUnisolated?: boolean;
}

export async function run(options: RunOptions): Promise<void> {
  const { runtime, prompt, dir, keyEnv, baseUrl, model, effort, approvals, allowUnisolated } = options;
  const apiKey = keyEnv === undefined ? undefined : keyFrom(keyEnv);
  await using demo = options.demo ? await startDemoModel(runtime) : undefined;
  await using data = options.data ? undefined : await scratchDirectory();
  const dataDir = data?.path ?? dataDirectory(options.data);
  await using drover = await createDrover({ dataDir, allowUnisolated, installMissing: false, standby: false });

  const canAsk = process.stdin.isTTY === true && process.stderr.isTTY === true;
  const fields = demo?.agent ?? { runtime, apiKey, baseUrl, model, effort };
  const agent = await drover.createAgent({ ...fields, approvals, canAsk, workspace: { directory: dir } });
  const turn = await (await agent.createThread()).prompt(prompt);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void turn.interrupt());
  await show(drover, turn, options.json ? jsonPrinter() : textPrinter());

  const { status, error } = await turn.result();
  if (error) reportError(error);
  else if (status === "interrupted") process.exitCode = EXIT.interrupted;
}

async function show(drover: Drover, turn: Turn, print: Printer): Promise<void> {
  for await (const event of turn) {
    print(event);
    if (!("decisionId" in event)) continue;
    if (event.status === "pending") await answerCard(drover, event);
    else if (event.status === "rejected" && event.decidedBy === "drover:system") {
      process.stderr.write("Denied, because there is no terminal to ask on. To let it run, pass --approvals allow.\n");
    }
  }
}

function keyFrom(name: string): string {
  const key = process.env[name];
  if (key?.trim()) return key;
  // What was given may be the key itself, so it is repeated only if it looks like a name.
  const variable = /^[A-Z_][A-Z\d_]*$/.test(name) ? `The variable ${name}` : "That variable";
  throw new DroverError(
    "invalid_config",
    `${variable} is not set. --key-env takes the name of the one that holds the key.`,
  );
}

async function scratchDirectory(): Promise<AsyncDisposable & { readonly path: string }> {
  const path = await mkdtemp(join(tmpdir(), "drover-run-"));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}
