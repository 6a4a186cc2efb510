import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { startScriptedIssuer, startScriptedModel } from "agent-drover/testing";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { scripting } from "../../drivers/codex/scripting.ts";
import { scratchDir } from "../support/drover.ts";
import { API_KEY, startObedientModel } from "../support/obedient-model.ts";
import { SERVICE_ENV, serve, TOKEN } from "../support/serve.ts";
import { startGitServer } from "../workspace/fixtures/git-server.ts";
import { useRig } from "../workspace/support.ts";

const rig = useRig();
const modelEnv = ({ url }) => ({ API_KEY, BASE_URL: `${url}/v1`, MODEL: "gpt-5.5" });

/** Runs an example as a user would, against the built package. */
function run(file, args, env) {
  const path = fileURLToPath(new URL(`../../examples/${file}`, import.meta.url));
  const child = execa(file.endsWith(".py") ? "python3" : process.execPath, [path, ...args], {
    env: { ...SERVICE_ENV, XDG_CACHE_HOME: dirname(SERVICE_ENV.DROVER_CACHE), ...env },
    extendEnv: false,
  });
  onTestFinished(() => void child.kill());
  const lines = child.iterable();
  return { child, nextLine: async () => (await lines.next()).value };
}

test("the chat bot lends its tool and puts an approval to the channel", async () => {
  const steps = [scripting.calls.hostTool("drover", "my_tickets", {}), scripting.calls.exec("touch fixed")];
  await using model = await startScriptedModel({
    script: ({ toolResults }) =>
      steps[toolResults.length]
        ? { toolCalls: [steps[toolResults.length]] }
        : { text: /\w+'s build is red/.exec(toolResults[0])[0] },
  });
  const { child, nextLine } = run("chat-bot/bot.mjs", [await scratchDir()], modelEnv(model));
  child.stdin.write("ada: Fix my tickets\n");
  const [, answer] = /touch fixed.*(\/yes \w+)/.exec(await nextLine());
  child.stdin.write(`bo: ${answer}\n`);
  expect(await nextLine()).toBe("bot: ada's build is red");
  child.stdin.end();
  expect((await child).exitCode).toBe(0);
});

test("the job fixes a private repository, and returns a patch and typed output", async () => {
  const { url } = await startGitServer(rig, "made-up-git-token");
  await using model = await startScriptedModel({
    script: ({ toolResults }) =>
      toolResults.length
        ? { text: '{"summary":"It is 3.","risk":"low"}' }
        : { toolCalls: [scripting.calls.exec("echo 3 > file")] },
  });
  const args = [await scratchDir(), url, "It should be 3.", "grep -x 3 file"];
  const { stdout } = await run("fix-issue/job.mjs", args, { ...modelEnv(model), GIT_TOKEN: "made-up-git-token" }).child;
  expect(JSON.parse(stdout)).toEqual({
    summary: "It is 3.",
    risk: "low",
    testsPass: true,
    patch: expect.stringContaining("-2\n+3\n"),
  });
});

test("a user signs in by device code", async () => {
  await using issuer = await startScriptedIssuer(scripting.issuer);
  const { url } = await serve(["--data", await scratchDir()], issuer.env);
  const { nextLine } = run("device-login/login.mjs", ["ada"], { DROVER_URL: url });
  expect(await nextLine()).toMatch(/^Open https:\S+ and enter \S+$/);
  issuer.grants.consent = "approved";
  expect(await nextLine()).toContain(`Signed in as ${issuer.grants.email}.`);
});

test("a Python backend streams a turn and approves its command", async () => {
  const [{ url }, { model }] = [await serve(["--data", await scratchDir()]), await startObedientModel()];
  const env = { ...modelEnv(model), DROVER_URL: url, DROVER_TOKEN: TOKEN };
  expect((await run("python/backend.py", ["RUN<touch file>."], env).child).stdout).toBe(
    "[approving exec]\nRan.\n[completed]",
  );
});
