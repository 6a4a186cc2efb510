import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished } from "vitest";
import { CONTROLS } from "../support/controls.ts";
import { startPuppetShow, TOKEN } from "../support/puppet.ts";
import { MAIN, SERVICE_ENV } from "../support/serve.ts";

export const CTRL_C = "\x03";
export const CTRL_D = "\x04";

/** The built `drover` in a process of its own: on pipes, or on a pseudo-terminal that `script` makes. */
export function startCli(args: string[], { terminal = false, env = {}, cwd } = {}) {
  const command = [process.execPath, MAIN, ...args];
  const quoted = command.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  const [program, ...rest] = terminal ? ["script", "-qfec", `exec ${quoted}`, "/dev/null"] : command;
  const child = spawn(program, rest, { cwd, env: { ...SERVICE_ENV, DROVER_TOKEN: TOKEN, TERM: "xterm", ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));

  const output = { stdout: "", stderr: "" };
  const changes = new EventEmitter();
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
      changes.emit("change");
    });
  }
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  let seen = 0;
  /** Waits for text on stdout, after the last that was waited for. */
  const shows = async (text) => {
    const signal = AbortSignal.timeout(30_000);
    let hasEnded = false;
    while (true) {
      const index = stripVTControlCharacters(output.stdout).indexOf(text, seen);
      if (index !== -1) {
        seen = index + text.length;
        return;
      }
      if (hasEnded) throw new Error(`It never showed "${text}":\n${output.stdout}${output.stderr}`);
      hasEnded = await Promise.race([
        once(changes, "change", { signal }).then(
          () => false,
          () => true,
        ),
        ended.then(() => true),
      ]);
    }
  };
  return { child, ended, shows, type: (keys) => child.stdin.write(keys) };
}

/** A served puppet, and a way to start commands against it. */
export async function startService(options = {}) {
  const show = await startPuppetShow({ transport: "http", capabilities: CONTROLS, ...options });
  return { ...show, cli: (args, cliOptions) => startCli([...args, "--url", show.url], cliOptions) };
}
