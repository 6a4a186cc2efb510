import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { connect } from "agent-drover/client";
import { freshDirectory, profileFlags, settings, TOKEN } from "./settings.mjs";

export const MAIN = join(import.meta.dirname, "../../dist/src/cli/main.js");
/** Adds the fake agent and the host tool. */
export const WITH_EXTRAS = ["--config", join(import.meta.dirname, "extras.mjs")];

export function serviceEnv() {
  const { cacheDir } = settings.programs;
  return { PATH: process.env.PATH, HOME: freshDirectory("home"), DROVER_CACHE: cacheDir, DROVER_TOKEN: TOKEN };
}

/** The built `drover serve`, with its default settings and its log. */
export async function startService({ args = [], dataDir = freshDirectory("data") } = {}) {
  const command = [...profileFlags("serve"), MAIN, "serve", "--port", "0", "--data", dataDir, ...args];
  const child = spawn(process.execPath, command, { env: serviceEnv() });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (chunk) => {
    log = `${log}${chunk}`.slice(-4000);
  });
  const failed = exited.then(() => Promise.reject(new Error(`drover serve ended: ${log}`)));
  const [url] = String(await Promise.race([once(child.stdout, "data"), failed])).match(/http:\S+/);
  const drover = connect({ url, token: TOKEN });
  return {
    url,
    token: TOKEN,
    dataDir,
    drover,
    pid: child.pid,
    async close() {
      await drover.close();
      child.kill("SIGINT");
      await exited;
    },
  };
}
