import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Credential, Drover } from "../../api/types.ts";
import { connect } from "../../client/index.ts";
import { droverOptions, type Flags, loadConfig } from "../../config/load.ts";
import { createDrover } from "../../create-drover.ts";
import { DroverError, hasCode } from "../../port/errors.ts";

export type ReachFlags = Flags & { readonly url?: string };

export interface Reached extends AsyncDisposable {
  readonly drover: Drover;
  /** What is made now will be there next time. */
  readonly isKept: boolean;
}

/**
 * The service at `--url`, or else a Drover in this process. That one keeps nothing unless it has to, because a data
 * directory serves one process at a time, and runs should be able to go side by side.
 */
export async function reach(flags: ReachFlags, { needsData }: { readonly needsData: boolean }): Promise<Reached> {
  const config = await loadConfig(flags);
  if (flags.url !== undefined) {
    if (!config.token)
      throw new DroverError("unauthorized", "With --url, put the service's API token in DROVER_TOKEN.");
    const drover = connect({ url: flags.url, token: config.token });
    return { drover, isKept: true, [Symbol.asyncDispose]: () => drover.close() };
  }
  const scratch =
    needsData || config.data || config.database ? undefined : await mkdtemp(join(tmpdir(), "drover-run-"));
  const removeScratch = async (): Promise<void> =>
    scratch ? rm(scratch, { recursive: true, force: true }) : undefined;
  try {
    const drover = await createDrover({
      installMissing: false,
      standby: false,
      ...droverOptions({ ...config, data: scratch ?? config.data }),
    });
    return { drover, isKept: !scratch, [Symbol.asyncDispose]: () => drover.close().finally(removeScratch) };
  } catch (error) {
    await removeScratch();
    throw error;
  }
}

export async function findCredential(drover: Drover, name: string): Promise<Credential | undefined> {
  const [named] = (await drover.listCredentials({ externalId: name })).items;
  return named ?? drover.getCredential(name).catch(ifMissing);
}

export async function requireCredential(drover: Drover, name: string): Promise<Credential> {
  const credential = await findCredential(drover, name);
  if (credential) return credential;
  throw new DroverError("credential_missing", `There is no credential "${name}". "drover login" makes one.`);
}

export function ifMissing(error: unknown): undefined {
  if (!hasCode(error, "not_found")) throw error;
}

/** The secret in the variable that `flag` named. */
export function secretFrom(name: string | undefined, flag: string): string | undefined {
  if (name === undefined) return undefined;
  const secret = process.env[name];
  if (secret?.trim()) return secret;
  // What was given may be the secret itself, so it is repeated only if it looks like a name.
  const variable = /^[A-Z_][A-Z\d_]*$/.test(name) ? `The variable ${name}` : "That variable";
  throw new DroverError(
    "invalid_config",
    `${variable} is not set. ${flag} takes the name of the one that holds the secret.`,
  );
}
