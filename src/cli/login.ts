import { createInterface } from "node:readline";
import type { Credential, Drover, Login } from "../api/types.ts";
import { abortable } from "../port/abort.ts";
import { DroverError } from "../port/errors.ts";
import { askOnce } from "./ask.ts";
import { EXIT } from "./exit.ts";
import { describeAccount } from "./terminal/account.ts";
import { findCredential, type ReachFlags, reach, requireCredential, secretFrom } from "./terminal/reach.ts";
import { hasTerminal } from "./terminal/screen.ts";
import { harmless } from "./terminal/text.ts";

export type LoginFlags = ReachFlags & {
  readonly runtime: string;
  readonly name?: string;
  readonly keyEnv?: string;
  readonly tokenEnv?: string;
  readonly exposeToAgents?: boolean;
  readonly status?: boolean;
  readonly signOut?: boolean;
};

export async function login(flags: LoginFlags): Promise<void> {
  const { runtime, name = runtime } = flags;
  await using reached = await reach(flags, { needsData: true });
  const { drover } = reached;
  if (flags.status) {
    const credential = await requireCredential(drover, name);
    if (credential.status !== "ready") process.exitCode = EXIT.credential;
    return say(await describeAccount(credential));
  }
  if (flags.signOut) {
    await (await requireCredential(drover, name)).signOut();
    return say("Signed out.");
  }

  const existing = await findCredential(drover, name);
  const credential = existing ? await renew(drover, existing, flags) : await create(drover, name, flags);
  const isDone = await complete(credential).catch(async (error: unknown) => {
    if (!existing) await credential.delete();
    throw error;
  });
  if (isDone) return say(`Saved. To use it: drover run ${runtime} --credential ${name} PROMPT`);
  await (existing ? credential.cancelLogin() : credential.delete());
  process.exitCode = EXIT.interrupted;
}

function create(drover: Drover, externalId: string, flags: LoginFlags): Promise<Credential> {
  const { runtime, keyEnv, tokenEnv, exposeToAgents } = flags;
  const apiKey = secretFrom(keyEnv, "--key-env");
  const token = secretFrom(tokenEnv, "--token-env");
  return drover.createCredential({ externalId, ...(apiKey ? { apiKey } : { runtime, token, exposeToAgents }) });
}

async function renew(drover: Drover, credential: Credential, flags: LoginFlags): Promise<Credential> {
  const apiKey = secretFrom(flags.keyEnv, "--key-env");
  if (apiKey && credential.kind === "api_key") return credential.update({ apiKey });
  if (apiKey || flags.tokenEnv || credential.runtime !== flags.runtime) {
    const held = credential.runtime ? `a sign-in to ${credential.runtime}` : "an API key";
    throw new DroverError("invalid_request", `That name holds ${held} already. Choose another with --name.`);
  }
  await credential.startLogin();
  return drover.getCredential(credential.id);
}

/** Shows what the person must do, and waits. Resolves to false if they gave up. */
async function complete(credential: Credential): Promise<boolean> {
  if (!credential.login) return true;
  const waiting = new AbortController();
  const giveUp = (): void => waiting.abort();
  process.once("SIGINT", giveUp).once("SIGTERM", giveUp);
  try {
    const { status, error } = await outcomeOf(credential, credential.login, waiting.signal);
    if (status !== "success")
      throw new DroverError("auth_required", `The sign-in failed. ${error ?? "It was cancelled."}`);
    return true;
  } catch (error) {
    if (waiting.signal.aborted) return false;
    throw error;
  }
}

async function outcomeOf(credential: Credential, login: Login, signal: AbortSignal): Promise<Login> {
  if (login.status !== "pending") return login;
  say(`Open ${login.verificationUrl}`);
  if (login.userCode) say(`and confirm the code ${login.userCode}`);
  if (!login.needsCode) return credential.awaitLogin({ signal });
  const code = await (hasTerminal() ? askOnce("Paste the code that the page shows: ", { signal }) : firstLine(signal));
  return abortable(credential.submitCode(code), signal);
}

async function firstLine(signal: AbortSignal): Promise<string> {
  say("and send the code that the page shows on stdin.");
  const lines = createInterface({ input: process.stdin, signal });
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stdin.destroy();
  return value;
}

function say(line: string): void {
  process.stdout.write(`${harmless(line)}\n`);
}
