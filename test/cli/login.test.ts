import { expect, test } from "vitest";
import { puppetSignIn } from "../support/controls.ts";
import { scratchDir } from "../support/drover.ts";
import { startService } from "./support.ts";

test("a sign-in shows its code, waits, and can then be used, read and ended by name", async () => {
  const { capabilities, confirm } = puppetSignIn();
  const { cli, puppet, drover } = await startService({ capabilities });
  const login = cli(["login", "puppet", "--name", "work"]);
  await login.shows("https://vendor.example/device");
  await login.shows("ABCD-1234");
  confirm();
  expect(await login.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("--credential work") });

  const cwd = await scratchDir();
  const run = cli(["run", "puppet", "go", "--credential", "work"], { cwd });
  (await puppet.next()).end();
  expect(await run.ended).toMatchObject({ code: 0 });
  const [credential] = (await drover.listCredentials({ externalId: "work" })).items;
  const agent = (await drover.listAgents()).items[1];
  expect([agent.credentialId, (await drover.getWorkspace(agent.workspaceId)).directory]).toEqual([credential.id, cwd]);

  const status = await cli(["login", "puppet", "--name", "work", "--status"]).ended;
  expect(status.stdout).toBe("Signed in to puppet as user@example.com (pro).\n42% of the 5-hour allowance used\n");
  await cli(["login", "puppet", "--name", "work", "--sign-out"]).ended;
  expect(await drover.getCredential(credential.id)).toMatchObject({ status: "signed_out" });
});

test("a code can be pasted back, and a sign-in that is given up leaves nothing", async () => {
  const { cli, drover } = await startService({ capabilities: puppetSignIn({ pasted: "xyz" }).capabilities });
  const abandoned = cli(["login", "puppet"], { terminal: true });
  await abandoned.shows("Paste the code");
  abandoned.type("\x03");
  expect([(await abandoned.ended).code, (await drover.listCredentials()).items]).toEqual([130, []]);

  const login = cli(["login", "puppet"]);
  login.type("xyz\n");
  expect(await login.ended).toMatchObject({ code: 0 });
  expect((await drover.listCredentials()).items).toMatchObject([{ externalId: "puppet", status: "ready" }]);
});
