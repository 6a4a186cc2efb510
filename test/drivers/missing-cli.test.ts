import { expect, onTestFinished, test, vi } from "vitest";
import { builtinDrivers, demoScriptings } from "../../src/builtin-drivers.ts";
import { connect } from "../../src/client/index.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { collect, scratchDir, startDrover } from "../support/drover.ts";
import { TOKEN } from "../support/puppet.ts";
import { pack } from "../workspace/fixtures/packages.ts";

const vendors = builtinDrivers.filter(({ runtime, caps }) => caps.dependency && demoScriptings[runtime]);

test.each(vendors)("a missing $runtime CLI names an install, which can be followed over HTTP", async (driver) => {
  const cacheDir = await scratchDir();
  // In the place of the vendor's package, which weighs hundreds of megabytes.
  const spec = pack(cacheDir, { name: "stand-in" }, { run: "#!/bin/sh\necho The stand-in ran. >&2; exit 1" });
  const spy = vi.spyOn(driver.caps.dependency, "packageFor").mockReturnValue({ spec, executable: "run" });
  onTestFinished(() => spy.mockRestore());
  const embedded = await startDrover({ cacheDir, installMissing: true, standby: false });
  const { url } = await embedded.listen({ token: TOKEN });
  const drover = connect({ url, token: TOKEN });
  await using model = await startScriptedModel({ script: () => ({}) });
  const agent = await drover.createAgent({ ...demoScriptings[driver.runtime].agent(model.url), apiKey: "made-up" });
  const thread = await agent.createThread();
  const failure = async () => (await (await thread.prompt("Hello")).result()).error;
  const isInstalled = async () => (await drover.listRuntimes()).find(({ id }) => id === driver.runtime).cli.installed;

  expect(await isInstalled()).toBe(false);
  const { code, details } = await failure();
  expect(code).toBe("dependency_missing");
  const progress = await collect(drover.feed("followInstall", { id: details.installTaskId }));
  expect(progress.at(-1)).toMatchObject({ status: "completed", dependencyId: details.dependencyId });
  // As an EventSource does.
  const follow = (headers) =>
    fetch(`${url}/v1/installs/${details.installTaskId}/events`, {
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
    });
  const [, lastId] = /^id: (.+)$/m.exec(await (await follow({})).text());
  expect((await follow({ "last-event-id": lastId })).status).toBe(204);
  expect(await isInstalled()).toBe(true);
  expect(await failure()).toMatchObject({ code: "process_exited", message: expect.stringContaining("stand-in ran") });
});
