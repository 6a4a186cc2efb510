/** Every other feature, through the library and over HTTP, on a small input and a large one. Then the commands. */

import { createDrover } from "agent-drover";
import { startScriptedIssuer } from "agent-drover/testing";
import { execa } from "execa";
import { interleaved, mapValues, timed, times } from "../lib/measure.mjs";
import { startModel } from "../lib/model.mjs";
import { settle } from "../lib/processes.mjs";
import { repositoryOf } from "../lib/project.mjs";
import { BURST, HELLO, runCommand } from "../lib/prompts.mjs";
import { table } from "../lib/report.mjs";
import { agentInput, SCRIPTINGS } from "../lib/runtimes.mjs";
import { MAIN, serviceEnv, startService } from "../lib/service.mjs";
import { API_KEY, chosen, freshDirectory, settings } from "../lib/settings.mjs";

const SIZES = { small: { turns: 1, files: 10, bytes: 1000 }, large: { turns: 20, files: 10_000, bytes: 16 * 2 ** 20 } };

/** Each gets a thread of that many turns. One that returns a number has timed itself. */
const THREAD_FEATURES = {
  fork: ({ thread }) => thread.fork(),
  "fork, to the end of its first turn": async ({ thread }) => complete(await thread.fork(), HELLO),
  async compaction({ thread }) {
    const fork = await thread.fork();
    await complete(fork, HELLO);
    return timed(() => fork.compact());
  },
  "model catalog": ({ agent }) => agent.models(),
  controls: ({ thread }) => thread.controls(),
  "reading all events": async ({ drover, thread }) => {
    const { lastEventId } = await drover.getThread(thread.id);
    for await (const { id } of thread.events()) if (id === lastEventId) return;
  },
  async "an approval, to the command's end"({ drover, thread }) {
    let [started, ms] = [];
    for await (const event of await thread.prompt(runCommand(1))) {
      if (event.type === "tool_call_end") ms = performance.now() - started;
      if (event.type !== "tool_approval_request" || event.status !== "pending") continue;
      started = performance.now();
      await drover.decide(event.decisionId, { approve: true });
    }
    return ms;
  },
};

/** Each gets a project of that many files, and a file of that many bytes. */
const FILE_FEATURES = {
  "writing a file": ({ workspace, content }) => workspace.writeFile("file", content),
  "reading it": async ({ workspace }) => new Response(await workspace.readFile("file")).arrayBuffer(),
  "listing a directory": ({ workspace }) => workspace.listFiles("package-0"),
  "a command": ({ workspace }) => workspace.exec("true"),
  changes: ({ workspace }) => workspace.changes(),
  diff: ({ workspace }) => workspace.diff(),
  "a copy": ({ drover, workspace }) => drover.createWorkspace({ copyOf: workspace.id }),
};

const model = await startModel();
const service = await startService();
const embedded = await createDrover({ dataDir: freshDirectory("data"), cacheDir: settings.programs.cacheDir });
const WAYS = { library: embedded, HTTP: service.drover };

for (const runtime of chosen(["codex", "claude-code", "grok"])) {
  table(`${runtime}, ms`, await measure(THREAD_FEATURES, (drover, size) => threadOf(drover, runtime, size)));
}
table("Files, ms", await measure(FILE_FEATURES, workspaceOf));
table("Sign-in, library", await signIns());
table("Command line", await commands());
await Promise.all([embedded.close(), service.close()]);

async function measure(features, prepare) {
  const cases = {};
  for (const [way, drover] of Object.entries(WAYS)) {
    for (const [name, size] of Object.entries(SIZES)) cases[`${way}, ${name}`] = await prepare(drover, size);
  }
  const rows = {};
  for (const [name, feature] of Object.entries(features)) {
    const medians = await interleaved(cases, { samples: 3, warmUps: 0 }, (input) => sample(() => feature(input)));
    rows[name] = mapValues(medians, ({ ms }) => ms);
  }
  return rows;
}

async function sample(work) {
  await settle();
  const started = performance.now();
  const result = await work();
  return { ms: typeof result === "number" ? result : performance.now() - started };
}

async function threadOf(drover, runtime, { turns }) {
  const agent = await drover.createAgent(agentInput(runtime, model));
  const thread = await agent.createThread();
  await times(turns, 1, (index) => complete(thread, index % 5 === 1 ? BURST : HELLO));
  return { drover, agent, thread };
}

async function workspaceOf(drover, { files, bytes }) {
  const workspace = await drover.createWorkspace({ directory: await repositoryOf(files) });
  await workspace.changes();
  return { drover, workspace, content: Buffer.alloc(bytes, "a line\n") };
}

async function complete(thread, prompt) {
  const { status, error } = await (await thread.prompt(prompt)).result();
  if (status !== "completed") throw new Error(`A turn did not complete: ${error?.message}`);
}

/** Against the scripted issuer. What follows the link waits for a person, or for the vendor's polling interval. */
async function signIns() {
  const rows = {};
  for (const runtime of chosen(["codex", "claude-code", "grok"])) {
    const issuer = await startScriptedIssuer(SCRIPTINGS[runtime].issuer);
    const intercepted = issuer.intercept();
    async function toLink() {
      let credential;
      const ms = await timed(async () => (credential = await embedded.createCredential({ runtime })));
      await credential.delete();
      return { "to the link, ms": ms };
    }
    Object.assign(rows, await interleaved({ [runtime]: toLink }, { samples: 3, warmUps: 0 }));
    intercepted[Symbol.dispose]();
    await issuer.close();
  }
  return rows;
}

async function commands() {
  const env = { ...serviceEnv(), KEY: API_KEY };
  const [small, large] = [await repositoryOf(SIZES.small.files), await repositoryOf(SIZES.large.files)];
  const { baseUrl, model: modelName } = agentInput("codex", model);
  const codex = ["codex", "--base-url", baseUrl, "--model", modelName, "--key-env", "KEY"];
  const lines = {
    "--help": [["--help"]],
    doctor: [["doctor"]],
    "setup, with nothing to do": [["setup", "--yes"]],
    "login --key-env": [["login", "codex", "--key-env", "KEY"]],
    "run, small project": [["run", ...codex, "--dir", small], HELLO],
    "run, large project": [["run", ...codex, "--dir", large], HELLO],
    "run, a reply of 5,000 deltas": [["run", ...codex, "--dir", small], BURST],
    "run, on a service": [["run", ...codex, "--url", service.url], HELLO],
  };
  return interleaved(lines, { samples: 3, warmUps: 0 }, ([args, input = ""]) =>
    sample(() => execa(process.execPath, [MAIN, ...args], { env, extendEnv: false, input, cwd: small })),
  );
}
