import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { Agent, fetch } from "undici";
import { onTestFinished } from "vitest";
import { connect } from "../../../src/client/index.ts";
import { MAIN, SERVICE_ENV, TOKEN } from "../../support/serve.ts";

const PROBE = ["--expose-gc", "--import", fileURLToPath(new URL("probe.mjs", import.meta.url))];
const NOMINAL_URL = "http://drover.invalid";

/** The built `drover serve`, with one client that follows it from port to port as it is killed and started again. */
export async function startService({ dataDir, enter = [], nodeArgs = [], args = [], env = {} }) {
  let dispatcher = new Agent();
  let current: { child; exited; url?: string };
  let log = "";

  async function start() {
    const line = [...enter, process.execPath, ...PROBE, ...nodeArgs, MAIN, "serve", "--port", "0", "--data", dataDir];
    const child = spawn(line[0], [...line.slice(1), ...args], {
      env: { ...SERVICE_ENV, ...env },
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    for (const output of [child.stdout, child.stderr]) output.on("data", (chunk) => (log += chunk));
    const exited = once(child, "exit").then(([code, signal]) => {
      current.url = undefined;
      return code ?? signal;
    });
    current = { child, exited };
    const failed = exited.then((code) => Promise.reject(new Error(`It ended with ${code}: ${log.slice(-2000)}`)));
    [current.url] = String(await Promise.race([once(child.stdout, "data"), failed])).match(/http:\S+/);
  }

  function stop(signal: NodeJS.Signals = "SIGKILL") {
    current.child.kill(signal);
    return current.exited;
  }

  async function send(url, init) {
    if (!current.url) throw new Error("the service is down");
    return fetch(url.replace(NOMINAL_URL, current.url), { ...init, dispatcher });
  }

  const drover = connect({ url: NOMINAL_URL, token: TOKEN, fetch: send });
  onTestFinished(async () => void (await Promise.all([drover.close(), stop(), dispatcher.destroy()])));
  await start();
  return {
    drover,
    start,
    stop,
    log: () => log,
    pid: () => current.child.pid,
    exited: () => current.exited,
    /** One request, which nothing tries again. */
    request: (path, init = {}) => send(NOMINAL_URL + path, { ...init, headers: { authorization: `Bearer ${TOKEN}` } }),
    /** Drops the client's connections. */
    async hangUp() {
      const used = dispatcher;
      dispatcher = new Agent();
      await used.destroy();
    },
    async memory() {
      current.child.send("collect");
      return (await once(current.child, "message"))[0];
    },
  };
}

/** SQLite's log has room left after the disk is full, so this writes until the store refuses. Returns the refusal. */
export async function exhaustStore(service, threadId: string) {
  let refusal: { code: string };
  for (const size of [60_000, 10]) {
    for (let count = 0; ; count += 1) {
      const body = JSON.stringify({ metadata: { ballast: String(count % 10).repeat(size) } });
      const response = await service.request(`/v1/threads/${threadId}`, { method: "PATCH", body });
      refusal = await response.json();
      if (!response.ok) break;
    }
  }
  return refusal;
}
