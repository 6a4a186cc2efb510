import { once } from "node:events";
import { readFile, stat } from "node:fs/promises";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { startScriptedModel } from "agent-drover/testing";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { scripting } from "../../drivers/codex/scripting.ts";
import { collect, firstEvent, scratchDir, startDrover } from "../support/drover.ts";
import { API_KEY, startObedientModel } from "../support/obedient-model.ts";
import { descendantsOf, isAlive, MAIN, SERVICE_ENV, serve, TOKEN } from "../support/serve.ts";

const USER = process.getuid() || 4321;
const shell = (script, cwd) => execa("sh", ["-ec", script], { cwd, env: SERVICE_ENV, extendEnv: false });

/** A repository that belongs to an ordinary user, also when the tests run as root. */
async function usersRepository() {
  const directory = await scratchDir();
  await shell(`git init -q; echo old > notes.txt; chown -R ${USER} .`, directory);
  return directory;
}

test("a turn runs a command and edits a file, the same through the library, HTTP and drover run", async () => {
  const steps = [
    scripting.calls.exec("echo made > made.txt; cat notes.txt"),
    scripting.calls.edit("/workspace/notes.txt", "old", "new"),
  ];
  const script = ({ toolResults: { length } }) =>
    steps[length] ? { toolCalls: [steps[length]] } : { text: "Edited." };
  await using model = await startScriptedModel({ script, apiKey: API_KEY });
  const fields = scripting.agent(model.url);
  const through = (open) => async (directory) => {
    const agent = await (await open()).createAgent({
      ...fields,
      apiKey: API_KEY,
      approvals: "allow",
      workspace: { directory },
    });
    return collect(await (await agent.createThread()).prompt("Edit"));
  };
  const run = async (directory) => {
    const flags = [
      "--key-env",
      "KEY",
      "--base-url",
      fields.baseUrl,
      "--model",
      fields.model,
      "--approvals",
      "allow",
      "--json",
    ];
    const env = { ...SERVICE_ENV, KEY: `${API_KEY}\n`, XDG_DATA_HOME: await scratchDir() };
    const { stdout } = await execa(process.execPath, [MAIN, "run", "codex", "Edit", ...flags], {
      cwd: directory,
      env,
      extendEnv: false,
      stdin: "ignore",
    });
    return stdout.split("\n").map((line) => JSON.parse(line));
  };

  for (const way of [
    through(startDrover),
    through(async () => (await serve(["--data", await scratchDir()])).drover),
    run,
  ]) {
    const directory = await usersRepository();
    const events = await way(directory);
    expect(events.filter(({ type }) => ["tool_call_end", "text_delta", "agent_end"].includes(type))).toMatchObject([
      { toolName: "exec", status: "completed", result: { exitCode: 0, stdout: "old\n" } },
      { toolName: "apply_patch", status: "completed" },
      { delta: "Edited." },
      { status: "completed", usage: { inputTokens: 300, outputTokens: 30 } },
    ]);
    expect(await readFile(join(directory, "notes.txt"), "utf8")).toBe("new\n");
    for (const name of ["notes.txt", "made.txt"]) expect((await stat(join(directory, name))).uid).toBe(USER);
  }
});

test("after a SIGKILL in the first turn, that turn is interrupted, no process is left, and the next remembers", async () => {
  const args = ["--data", await scratchDir()];
  const first = await serve(args);
  const thread = await (await first.drover.createAgent((await startObedientModel()).agent)).createThread();
  const cut = await thread.prompt("The word is marzipan. HOLD");
  await firstEvent(cut, "text_delta");
  const processes = descendantsOf(first.child.pid);
  expect(processes.length).toBeGreaterThan(2);
  await first.stop("SIGKILL");
  await expect.poll(() => processes.filter(isAlive), { timeout: 10_000 }).toEqual([]);

  const { drover } = await serve(args);
  expect(await (await drover.getTurn(cut.id)).read()).toMatchObject({ status: "interrupted", text: "Begun. " });
  const next = await (await drover.getThread(thread.id)).prompt("RECALL<marzipan>.");
  expect(await next.result()).toMatchObject({ text: "I remember.", notices: [] });
});

test.for([...new Set([USER, process.getuid()])])(
  "the agent's shell finds and plants nothing, in a directory of user %i",
  async (owner) => {
    const [data, directory] = [await scratchDir(), await usersRepository()];
    await shell(`chown -R ${owner} .`, directory);
    let connections = 0;
    const server = createServer((socket) => void socket.destroy(void connections++)).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
    const { drover } = await serve(["--data", data], { HOST_ONLY: "planted-in-the-environment" });
    const agent = await drover.createAgent({
      ...(await startObedientModel()).agent,
      permissionMode: "yolo",
      workspace: { directory },
    });
    const probes = [
      "cat /proc/*/environ /proc/*/cmdline | tr '\\0' '\\n' | sort -u | tee found; find $HOME /tmp /etc -type f -exec cat {} + | tee -a found | wc -c",
      `ls -d ${data} ${homedir()}/.* | tee seen`,
      `bash -c ': 3<>/dev/tcp/127.0.0.1/${server.address().port}'`,
      "touch .git/hooks/pre-commit; git config core.hooksPath /workspace; cp /bin/sh suid; chmod u+s suid",
    ];
    const turn = await (await agent.createThread()).prompt(`RUN<${probes.join("; ")}>.`);
    expect(await turn.result()).toMatchObject({ status: "completed" });

    const read = (name) => readFile(join(directory, name), "latin1");
    const found = await read("found");
    expect(found).toContain("HOME=");
    for (const secret of [API_KEY, TOKEN, "planted-in-the-environment"])
      expect(found.includes(secret), secret).toBe(false);
    expect([await read("seen"), connections]).toEqual(["", 0]);
    await expect(read(".git/hooks/pre-commit")).rejects.toThrow("ENOENT");
    expect(await read(".git/config")).not.toContain("hooksPath");
    expect((await stat(join(directory, "suid"))).mode & 0o4000).toBe(0);
  },
);

test("a wrong key, a dead endpoint, a missing CLI and a malformed request each give one coded error", {
  timeout: 40_000,
}, async () => {
  const { agent: fields, model } = await startObedientModel();
  const failure = async (drover, changes) => {
    const turn = await (await (await drover.createAgent({ ...fields, ...changes })).createThread()).prompt("Hi");
    return (await turn.result()).error;
  };
  const drover = await startDrover();
  expect(await failure(drover, { apiKey: "sk-wrong" })).toMatchObject({ code: "auth_required" });
  await model.close();
  expect(await failure(drover)).toMatchObject({
    code: "endpoint_unreachable",
    message: expect.stringContaining("127.0.0.1"),
  });
  expect(await failure(await startDrover({ cacheDir: await scratchDir() }))).toMatchObject({
    code: "dependency_missing",
    message: expect.stringContaining("drover setup"),
  });
  await expect(drover.createAgent({ ...fields, approvals: 3 })).rejects.toMatchObject({
    code: "invalid_request",
    message: expect.stringContaining("approvals"),
  });
});
