import type { Capabilities, CapabilityName } from "./capabilities.ts";
import type { Driver } from "./driver.ts";
import { DroverError, Failure } from "./errors.ts";

/** What each capability is called in an error message. */
const CAPABILITY_TITLES: Record<CapabilityName, string> = {
  steering: "steering",
  standby: "standby sessions",
  resume: "suspended turns",
  fork: "forking",
  erasure: "removing session files",
  compaction: "compaction",
  modes: "permission modes",
  planMode: "plan mode",
  goals: "structured goals",
  commands: "commands",
  models: "a model catalog",
  login: "signing in",
  account: "reading the account",
  signOut: "signing out",
  quota: "reading the quota",
};

export const CAPABILITY_NAMES = Object.keys(CAPABILITY_TITLES) as readonly CapabilityName[];

/** The one place to find a runtime's driver and the interface behind a capability. */
export class Registry {
  readonly #drivers: ReadonlyMap<string, Driver>;

  /** Refuses declarations that cannot hold, all of them in one error. */
  constructor(drivers: readonly Driver[]) {
    const problems = drivers.flatMap((driver, index) =>
      findProblems(driver, drivers.slice(0, index)).map((problem) => `runtime "${driver.runtime}" ${problem}`),
    );
    if (problems.length > 0) throw new DroverError("invalid_config", `Invalid drivers: ${problems.join("; ")}.`);
    this.#drivers = new Map(drivers.map((driver) => [driver.runtime, driver]));
  }

  /** In the order of registration. */
  all(): Driver[] {
    return [...this.#drivers.values()];
  }

  driver(runtime: string): Driver {
    const driver = this.#drivers.get(runtime);
    if (driver) return driver;
    const known = [...this.#drivers.keys()].join(", ");
    throw new DroverError("invalid_request", `There is no runtime "${runtime}". Choose one of: ${known}.`);
  }

  find<Name extends CapabilityName>(runtime: string, name: Name): Capabilities[Name] | undefined {
    const capabilities: Partial<Capabilities> = this.driver(runtime);
    return capabilities[name];
  }

  /** Like `find`, but a missing capability is an `unsupported` failure. */
  require<Name extends CapabilityName>(runtime: string, name: Name): Capabilities[Name] {
    const capability = this.find(runtime, name);
    if (capability) return capability;
    throw unsupported(runtime, name);
  }
}

export function unsupported(runtime: string, capability: CapabilityName): Failure {
  return new Failure("unsupported", `The ${runtime} runtime does not support ${CAPABILITY_TITLES[capability]}.`, {
    details: { runtime, capability },
  });
}

function findProblems(driver: Driver, earlier: readonly Driver[]): string[] {
  const { dependency, forkLatestOnly, readCommandsRequireIdle } = driver.caps;
  const menu = typeof driver.modes?.menu === "object" ? driver.modes.menu : undefined;
  const checks: [broken: unknown, problem: string][] = [
    [!/^[a-z][a-z\d_-]*$/.test(driver.runtime), "needs a name of lower-case letters, digits, - and _"],
    [earlier.some(({ runtime }) => runtime === driver.runtime), "is registered twice"],
    [dependency && !(dependency.id.trim() && dependency.command.trim()), "needs both an id and a command for its CLI"],
    [forkLatestOnly && !driver.fork, "declares forkLatestOnly but provides no fork"],
    [readCommandsRequireIdle && !driver.commands, "declares readCommandsRequireIdle but provides no commands"],
    [driver.goals && !driver.commands, "provides goals but no commands to start one with"],
    [menu && !menu.modes.some(({ id }) => id === menu.defaultId), "has a default mode that is not on its menu"],
  ];
  return checks.filter(([broken]) => broken).map(([, problem]) => problem);
}
