import { startScriptedIssuer, startScriptedModel } from "agent-drover/testing";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scripting } from "../../drivers/codex/scripting.ts";
import { scratchDir } from "../support/drover.ts";
import { MAIN, SERVICE_ENV } from "../support/serve.ts";

test("the real Codex signs in through drover login, and --credential uses the result", async () => {
  await using issuer = await startScriptedIssuer(scripting.issuer);
  await using model = await startScriptedModel({ script: () => ({ text: "Signed in." }) });
  const drover = execa({ env: { ...SERVICE_ENV, ...issuer.env }, extendEnv: false, stdin: "ignore", all: true });
  const [data, project] = [await scratchDir(), await scratchDir()];
  const login = drover(process.execPath, [MAIN, "login", "codex", "--name", "mine", "--data", data]);
  for await (const line of login.iterable({ from: "all" })) {
    if (line.includes(issuer.grants.userCode)) issuer.grants.consent = "approved";
  }
  const flags = ["--credential", "mine", "--data", data, "--dir", project, "--base-url", `${model.url}/v1`];
  expect((await drover(process.execPath, [MAIN, "run", "codex", "Hi", ...flags])).stdout).toContain("Signed in.");
  expect(model.requests.at(-1).headers.authorization).toBe(`Bearer ${issuer.grants.issued.at(-2)}`);
});
