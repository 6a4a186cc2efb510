/** This file imports nothing, so that `--help` can list the settings without loading the program. */

export interface ValueKinds {
  text: string;
  /** It has no flag, because other users can read a command line. */
  secret: string;
  path: string;
  port: number;
  count: number;
  switch: boolean;
  list: string[];
}

export interface Setting {
  readonly kind: keyof ValueKinds;
  readonly help: string;
}

/** Each is a key of the config file (`drainSeconds`), a flag (`--drain-seconds`) and a variable (`DROVER_DRAIN_SECONDS`). */
export const SETTINGS = {
  port: { kind: "port", help: "the API's port; 0 takes any free one (default: 7420)" },
  host: { kind: "text", help: "the address to listen on (default: 127.0.0.1)" },
  data: { kind: "path", help: "where everything is stored (default: drover under XDG_DATA_HOME)" },
  cache: { kind: "path", help: "where the CLIs are installed (default: drover under XDG_CACHE_HOME)" },
  token: { kind: "secret", help: "the operator's API token (default: generated and kept in the data directory)" },
  encryptionKey: { kind: "secret", help: "encrypts stored secrets (default: generated and kept likewise)" },
  database: { kind: "text", help: "a postgres:// URL, to run as one of several replicas (default: SQLite)" },
  peerHost: { kind: "text", help: "this replica's address for the others (default: the one that reaches PostgreSQL)" },
  peerPort: { kind: "port", help: "this replica's port for the others (default: any free one)" },
  leaseSeconds: { kind: "count", help: "how long a silent replica keeps its workspaces (default: 10)" },
  demo: { kind: "switch", help: "add agents that run the real CLIs against a scripted model, and need no key" },
  allowUnisolated: { kind: "switch", help: "let agents run with no container around them" },
  corsOrigins: { kind: "list", help: "origins whose pages may call the API, separated by commas" },
  logLevel: { kind: "text", help: "debug, info, warn, error or silent (default: info)" },
  drainSeconds: { kind: "count", help: "how long running turns get after SIGTERM (default: 25)" },
  retentionDays: { kind: "count", help: "delete threads that were unused for this long (default: keep them)" },
  maxTurnsPerOwner: { kind: "count", help: "how many turns one owner may run at once (default: any number)" },
  requestsPerSecond: { kind: "count", help: "how many requests a scoped token may make (default: 100)" },
} as const satisfies Record<string, Setting>;

export type SettingName = keyof typeof SETTINGS;
export type Settings = { readonly [Name in SettingName]?: ValueKinds[(typeof SETTINGS)[Name]["kind"]] };

export const SETTING_NAMES = Object.keys(SETTINGS) as SettingName[];

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function variableOf(name: string): string {
  return `DROVER_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}
