import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { launchClaude, launchCodex, launchGrok, launchOpenCode } from "../../dist/bench.js";
import { agentInput } from "./runtimes.mjs";
import { API_KEY, freshDirectory, settings } from "./settings.mjs";

const LAUNCHES = {
  codex: async ({ agent, launcher, grant }) => ({ command: launcher.path, ...(await launchCodex(agent, grant)) }),
  "claude-code": ({ agent, launcher, grant }) => launchClaude({ agent, grant, command: launcher.path, args: [] }),
  grok: launchGrok,
  /** OpenCode 1.19 would first try to install packages into a configuration folder that it can write. */
  async opencode(launch) {
    const { command, args, env } = await launchOpenCode(launch);
    const readOnly = ["--dev-bind", "/", "/", "--ro-bind", env.XDG_CONFIG_HOME, env.XDG_CONFIG_HOME];
    return { command: "bwrap", args: [...readOnly, command, ...args], env };
  },
};

/**
 * Starts a CLI outside Drover, in a fresh home and project, straight on the scripted model. The flags and variables
 * come from Drover's own driver, so no contestant is tuned better than another.
 */
export async function launchOf(runtime, scriptedModel) {
  const { baseUrl, model, ...own } = agentInput(runtime, scriptedModel);
  const [home, cwd, published] = ["home", "project", "published"].map(freshDirectory);
  const workspace = {
    root: cwd,
    networkOpen: false,
    files: {
      write,
      list: async (path) => (await readdir(path)).map((name) => ({ name })),
      remove: (path) => rm(path, { recursive: true, force: true }),
    },
    async publish(name, content, others = {}) {
      for (const [path, text] of Object.entries({ ...others, [name]: content }))
        await write(join(published, path), text);
      return join(published, name);
    },
  };
  const agent = { home, workspace, baseUrl, settings: own, projectConfig: "instructions" };
  const grant = { url: baseUrl, placeholder: API_KEY };
  const launcher = { path: settings.programs[runtime] };
  const { command, args, env } = await LAUNCHES[runtime]({ agent, launcher, grant, broker: async () => grant });
  const PATH = `${settings.programs.peersBin}:/usr/bin:/bin`;
  return { command, args, cwd, model, env: { PATH, HOME: home, LANG: "C.UTF-8", SHELL: "/bin/bash", ...env } };
}

async function write(path, content) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}
