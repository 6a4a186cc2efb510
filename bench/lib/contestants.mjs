import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { launchOf } from "./launch.mjs";
import { killTree, treeOf } from "./processes.mjs";
import { agentInput } from "./runtimes.mjs";
import { startService, WITH_EXTRAS } from "./service.mjs";
import { freshDirectory, profileFlags, settings, TOKEN } from "./settings.mjs";

export const WIRE = "bare wire";
/** Codex alone: it reads every CA file for each turn, which only a broker on plain HTTP lets a real client turn off. */
export const STOCK_WIRE = "bare wire, with the CA files";
export const LIBRARY = "Drover, library";
export const HTTP = "Drover, HTTP";
export const CLIENT = "Drover, HTTP with its client";
export const PREWARMED = "claude-agent-sdk, pre-warmed";

const WIRES = { codex: "codex-wire", "claude-code": "claude-wire", grok: "acp-wire", opencode: "acp-wire" };

/** By runtime: each peer's module, and what it is told. */
export const PEERS = {
  codex: {
    "codex-sdk": ["codex-sdk"],
    "codex-acp": ["acp-adapter", { adapter: "codex-acp" }],
    "sandbox-agent, HTTP": ["sandbox-agent", { agent: "codex" }],
    "sandbox-agent, its SDK": ["sandbox-agent", { agent: "codex", withSdk: true }],
  },
  "claude-code": {
    "claude-agent-sdk": ["claude-agent-sdk"],
    [PREWARMED]: ["claude-agent-sdk", { prewarmed: true }],
    "claude-agent-acp": ["acp-adapter", { adapter: "claude-agent-acp" }],
    "sandbox-agent, HTTP": ["sandbox-agent", { agent: "claude" }],
    "sandbox-agent, its SDK": ["sandbox-agent", { agent: "claude", withSdk: true }],
  },
};

/** Starts the named contestants, each in a process of its own, lends them to `work`, and ends them. */
export async function withContestants(names, options, work) {
  const contestants = {};
  for (const name of names) contestants[name] = await startContestant(name, options);
  const result = await work(contestants);
  for (const { stop } of Object.values(contestants)) await stop();
  return result;
}

async function startContestant(name, { runtime, model, withTool }) {
  const agent = { ...agentInput(runtime, model), ...(withTool && { tools: ["ping"] }) };
  if (name === LIBRARY) {
    const options = { dataDir: freshDirectory("data"), cacheDir: settings.programs.cacheDir };
    return host(name, "contestants/drover", { agent, options }, { execArgv: profileFlags("library") });
  }
  if (name === HTTP || name === CLIENT) {
    const service = await startService({ args: withTool && WITH_EXTRAS });
    const setUp = { agent, service: { url: service.url, token: TOKEN }, isPlain: name === HTTP };
    const client = await host(name, "contestants/drover", setUp);
    return { ...client, pids: () => treeOf(service.pid), stop: () => client.stop().then(service.close) };
  }
  const launch = await launchOf(runtime, model);
  if (name === STOCK_WIRE) for (const variable of ["SSL_CERT_FILE", "SSL_CERT_DIR"]) delete launch.env[variable];
  if (name === WIRE || name === STOCK_WIRE) {
    return host(name, `contestants/${WIRES[runtime]}`, { launch, toolsUrl: withTool && `${model.urls[runtime]}/mcp` });
  }
  const [module, options] = PEERS[runtime][name];
  if (runtime === "codex") await writeCodexConfig(launch);
  const setUp = { ...options, runtime, launch, server: settings.programs["sandbox-agent"] };
  const env = { ...launch.env, CODEX_PATH: launch.command, CLAUDE_CODE_EXECUTABLE: launch.command };
  const execPath = join(settings.programs.peersBin, "node");
  return host(name, `peers/${module}`, setUp, { env, execPath, execArgv: ["--no-deprecation"] });
}

/** The peers start Codex with flags of their own, so ours go in its file. */
async function writeCodexConfig({ args, env, model }) {
  const lines = new Set([`model="${model}"`, ...args.filter((_, index) => args[index - 1] === "-c")]);
  await mkdir(join(env.HOME, ".codex"));
  await writeFile(join(env.HOME, ".codex/config.toml"), [...lines].join("\n"));
}

async function host(name, module, setUp, options) {
  const env = { PATH: process.env.PATH, HOME: freshDirectory("home") };
  const child = fork(new URL("contestant-process.mjs", import.meta.url), { env, ...options });
  const exited = once(child, "exit");
  const ask = async (order, input) => {
    child.send({ order, ...input });
    const [reply] = await Promise.race([once(child, "message"), exited.then(() => [{ error: "It exited." }])]);
    if (reply.error) throw new Error(`${name} failed. ${reply.error}`);
    return reply.result;
  };
  await ask("start", { module: `../${module}.mjs`, setUp });
  return {
    open: () => ask("open"),
    turn: (prompt, thread) => ask("turn", { prompt, thread }),
    shut: (thread) => ask("shut", { thread }),
    close: (thread) => ask("close", { thread }),
    pids: () => treeOf(child.pid),
    async stop() {
      await ask("stop");
      if (name === LIBRARY) child.disconnect();
      else killTree(child.pid);
      await exited;
    },
  };
}
