import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { demoScriptings } from "../../src/builtin-drivers.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { answerAside } from "../../src/testing/scripting.ts";
import { collect, scratchDir } from "../support/drover.ts";
import { descendantsOf } from "../support/serve.ts";
import { startGitServer } from "../workspace/fixtures/git-server.ts";
import { RUNTIMES } from "./run/model.ts";
import { procFile } from "./support/processes.ts";
import { startService } from "./support/service.ts";

/** None looks like a vendor's key, so no pattern can hide one that gets out. */
const SECRETS = {
  key: "planted/7f3a9c1e+key0b52d8",
  token: "planted4be81d07signin93ac",
  git: "planted62c0f5git18e7ab4d",
};
/** It travels as a secret would if nothing stopped it, and so proves that the search reaches each place. */
const DECOY = "decoy5e1f20c7";

test("a key, a sign-in token and a git token appear nowhere, even when servers echo them", {
  timeout: 300_000,
}, async () => {
  const [dataDir, base] = [await scratchDir(), await scratchDir()];
  const service = await startService({ dataDir, args: ["--log-level", "debug"] });
  const { drover } = service;
  const told = [];
  const keep = async (reply) => {
    told.push(await reply.catch((error) => ({ ...error, message: error.message })));
    return told.at(-1);
  };

  const git = await startGitServer({ base, listen }, SECRETS.git);
  const { id: credentialId } = await keep(drover.createCredential({ apiKey: SECRETS.git }, { idempotencyKey: "git" }));
  const { url: echo } = await listen(echoAuthorization);
  const registries = [{ kind: "http", env: "ECHO", url: echo, credentialId, username: "x-access-token" }];
  const workspace = await keep(drover.createWorkspace({ source: { git: git.url, credentialId }, registries }));
  for (const status of [200, 302, 401, 500]) {
    const refusal = await keep(drover.createWorkspace({ source: { git: `${echo}/${status}`, credentialId } }));
    expect(refusal.code).toBe("setup_failed");
    const script = `fetch(process.env.ECHO + "/${status}").then((reply) => reply.text()).then(console.log)`;
    expect((await keep(workspace.exec(`git fetch && node -e '${script}' | tee -a echoes`))).stdout).toContain(DECOY);
  }

  const signIn = await keep(drover.createCredential({ runtime: "claude-code", token: SECRETS.token }));
  const accounts = [
    ...RUNTIMES.map((name) => [name, { apiKey: SECRETS.key }]),
    ["claude-code", { credentialId: signIn.id }],
  ];
  const echoed = new Set<string>();
  const exercising = accounts.map(async ([runtime, account]) => {
    const model = await startEchoingModel(demoScriptings[runtime], echoed);
    const fields = { ...demoScriptings[runtime].agent(model.url), ...account, workspaceId: workspace.id };
    const thread = await (await keep(drover.createAgent(fields))).createThread();
    for (const [prompt, status] of Object.entries({ ECHO200: "completed", ECHO400: "failed", ECHO401: "failed" })) {
      const turn = await thread.prompt(prompt);
      told.push(await collect(turn));
      expect(await keep(turn.result()), `${runtime} ${prompt}`).toMatchObject({ status });
    }
  });
  await Promise.all(exercising);
  expect([...echoed].sort()).toEqual([SECRETS.key, SECRETS.token].sort());
  for (const list of ["listCredentials", "listAgents", "listWorkspaces"]) await keep(drover[list]());

  const pids = [service.pid(), ...descendantsOf(service.pid())];
  const places = {
    replies: JSON.stringify(told),
    processes: pids.map((pid) => procFile(pid, "environ") + procFile(pid, "cmdline")).join(),
    metrics: await (await service.request("/metrics")).text(),
    log: service.log(),
    workspaces: await textUnder(join(dataDir, "workspaces")),
    store: await textUnder(dataDir, { recursive: false }),
  };
  expect(placesWith(places, DECOY)).toEqual(expect.arrayContaining(["replies", "workspaces", "store"]));
  expect([places.metrics, places.log, places.processes]).toEqual(
    ["drover_turns", "A turn ended", "HOME=/home/agt_"].map((text) => expect.stringContaining(text)),
  );
  const spellings = Object.values(SECRETS).flatMap((secret) => [secret.slice(8, 20), encodeURIComponent(secret)]);
  for (const spelling of [...spellings, btoa(`x-access-token:${SECRETS.git}`)])
    expect.soft(placesWith(places, spelling), spelling).toEqual([]);
});

const placesWith = (places, text) => Object.keys(places).filter((name) => places[name].includes(text));

async function textUnder(directory, { recursive = true } = {}) {
  const files = (await readdir(directory, { recursive, withFileTypes: true })).filter((entry) => entry.isFile());
  const texts = files.map(({ parentPath, name }) => readFile(join(parentPath, name), "latin1").catch(() => ""));
  return (await Promise.all(texts)).join();
}

async function listen(handler) {
  const server = createServer(handler);
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}` };
}

/** Answers with the status that the path names. The body is an error in git's own framing, which git prints. */
function echoAuthorization({ url, headers: { authorization } }, response) {
  const said = `${DECOY} ${authorization.slice(6)} ${atob(authorization.slice(6)).replace(":", " ")}`;
  const headers = {
    "content-type": "application/x-git-upload-pack-advertisement",
    location: `/${said.replaceAll(" ", "/")}`,
  };
  const status = Number(url.split("/")[1]) || 404;
  response.writeHead(status, headers).end(`${(said.length + 8).toString(16).padStart(4, "0")}ERR ${said}`);
}

async function startEchoingModel(scripting, echoed: Set<string>) {
  const script = (request) => {
    const secret = request.headers["x-api-key"] ?? request.headers.authorization.replace("Bearer ", "");
    echoed.add(secret);
    const status = Number([...request.prompt.matchAll(/ECHO(\d+)/g)].at(-1)?.[1] ?? 200);
    const message = `${DECOY} ${secret} ${encodeURIComponent(secret)}`;
    const error = { status, headers: { "x-request-id": secret }, body: { error: { type: "api_error", message } } };
    return answerAside(scripting, request, "summary") ?? (status === 200 ? { text: message } : { error });
  };
  const model = await startScriptedModel({ script, routes: scripting.routes });
  onTestFinished(() => model.close());
  return model;
}
