import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import { AcpDefinition, defineAcpRuntime } from "../builtin-drivers.ts";
import type { DroverOptions } from "../create-drover.ts";
import type { InputGuard } from "../host/guards.ts";
import { TuningOptions } from "../host/options.ts";
import type { Driver } from "../port/driver.ts";
import { DroverError } from "../port/errors.ts";
import type { Tool } from "../tools/kit.ts";
import { KubernetesOptions } from "../workspace/backends/index.ts";
import { resolvePath } from "../workspace/resolve-path.ts";
import { readConfigFile } from "./file.ts";
import { flagOf, SETTING_NAMES, type Settings, variableOf } from "./settings.ts";
import { readSettings } from "./values.ts";

const having = <Value>(method: string, what: string): z.ZodType<Value> =>
  z.custom<Value>((value) => typeof Object(value)[method] === "function", `must be ${what}`);

/** What only a file can say. */
const FileOptions = z.strictObject({
  drivers: z.array(having<Driver>("prompt", "a driver")).optional(),
  runtimes: z.array(AcpDefinition).optional(),
  tools: z.array(having<Tool>("run", "a tool from defineTool")).optional(),
  guards: z.record(z.string(), having<InputGuard>("call", "a function")).optional(),
  kubernetes: KubernetesOptions.optional(),
  ...TuningOptions.shape,
});

export type Config = Settings & {
  /** The file's own drivers, and those of its ACP `runtimes`. */
  readonly drivers: readonly Driver[];
  readonly options: Omit<z.output<typeof FileOptions>, "drivers" | "runtimes">;
};

export type Flags = { readonly config?: string } & { readonly [Name in keyof Settings]?: unknown };

/**
 * A flag beats a variable, which beats the file. The file is read only where it is named: one that lay in the current
 * directory could be an agent's work, and a module runs with the service's rights.
 */
export async function loadConfig(flags: Flags, env: NodeJS.ProcessEnv = process.env): Promise<Config> {
  const path = (flags.config ?? env.DROVER_CONFIG)?.trim();
  const { settings, drivers = [], runtimes = [], ...options } = path ? await loadFile(resolvePath(path)) : {};
  return {
    ...settings,
    ...readSettings({ read: (name) => env[variableOf(name)], describe: variableOf, directory: "." }),
    ...readSettings({ read: (name) => flags[name], describe: flagOf, directory: "." }),
    drivers: [...drivers, ...runtimes.map(defineAcpRuntime)],
    options,
  };
}

export function droverOptions(config: Config): DroverOptions {
  const { data, cache, encryptionKey, allowUnisolated, drivers, options } = config;
  const dataDir = data ?? join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "drover");
  const kubernetes = options.kubernetes && { serviceAddress: config.peerHost, ...options.kubernetes };
  const { database, peerHost, peerPort, leaseSeconds, retentionDays, maxTurnsPerOwner } = config;
  const replica = { database, peerHost, peerPort, leaseMs: leaseSeconds && leaseSeconds * 1000 };
  return {
    ...options,
    ...replica,
    retentionDays,
    maxTurnsPerOwner,
    kubernetes,
    dataDir,
    cacheDir: cache,
    encryptionKey,
    allowUnisolated,
    drivers,
  };
}

async function loadFile(path: string): Promise<z.output<typeof FileOptions> & { settings?: Settings }> {
  const content = await readConfigFile(path);
  if (typeof content !== "object" || content === null || Array.isArray(content))
    throw new DroverError("invalid_config", `The config file ${path} must hold one object.`);
  const given = new Map(Object.entries(content));
  const describe = (name: string): string => `${name} in ${path}`;
  const settings = readSettings({ read: (name) => given.get(name), describe, directory: dirname(path) });
  for (const name of SETTING_NAMES) given.delete(name);
  const parsed = FileOptions.safeParse(Object.fromEntries(given));
  if (parsed.success) return { ...parsed.data, settings };
  const problems = parsed.error.issues.map((issue) =>
    [z.core.toDotPath(issue.path), issue.message].filter(Boolean).join(": "),
  );
  throw new DroverError("invalid_config", `Invalid config file ${path}. ${problems.join("; ")}.`);
}
