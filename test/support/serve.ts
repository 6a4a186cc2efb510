import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { connect } from "../../src/client/index.ts";
import { silentLogger } from "../../src/port/log.ts";
import { Installer } from "../../src/workspace/installer.ts";

export const MAIN = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));
export const TOKEN = "a-made-up-token";

/** All that a `drover` process of a test gets. */
export const SERVICE_ENV = {
  PATH: process.env.PATH,
  HOME: "/nonexistent",
  DOCKER_HOST: process.env.DOCKER_HOST,
  DROVER_CACHE: new Installer({ log: silentLogger }).cacheDir,
  DROVER_TOKEN: TOKEN,
};

/** The built `drover serve`, in a process of its own that goes when the test ends. */
export async function serve(args: string[], env = {}) {
  const child = spawn(process.execPath, [MAIN, "serve", "--port", "0", ...args], { env: { ...SERVICE_ENV, ...env } });
  const exited = once(child, "exit").then(([code]) => code);
  const stop = (signal: NodeJS.Signals = "SIGKILL") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await stop()));
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  const failed = exited.then((code) => Promise.reject(new Error(`drover serve ended with ${code}: ${log}`)));
  const greeting = String(await Promise.race([once(child.stdout, "data"), failed]));
  const [url] = greeting.match(/http:\S+/);
  const drover = connect({ url, token: TOKEN });
  onTestFinished(() => drover.close());
  return { child, url, drover, greeting, exited, stop, log: () => log };
}

/** The ids of all living processes below one. */
export function descendantsOf(root: number): number[] {
  const parents = readdirSync("/proc")
    .filter(Number)
    .map((pid) => [Number(pid), Number(statOf(pid)[1])]);
  const below = (pid) => parents.filter(([, parent]) => parent === pid).flatMap(([child]) => [child, ...below(child)]);
  return below(root).filter(isAlive);
}

export function isAlive(pid: number) {
  return !["Z", undefined].includes(statOf(pid)[0]);
}

/** The state, the parent, and so on. Empty for a process that is gone. */
function statOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  } catch {
    return [];
  }
}
