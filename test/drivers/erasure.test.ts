import { expect, onTestFinished, test, vi } from "vitest";
import { demoScriptings } from "../../src/builtin-drivers.ts";
import { startDrover } from "../support/drover.ts";
import { startObedientModel } from "../support/obedient-model.ts";
import { useRealCli } from "./acp/real-cli.ts";

/** Databases keep deleted rows in their free pages. */
async function filesWith(drover, { workspaceId }, word) {
  const workspace = await drover.getWorkspace(workspaceId);
  return (await workspace.exec(`grep -rlF --exclude='*.sqlite*' '${word}' "$HOME/.."`)).stdout;
}

for (const runtime of ["codex", "claude-code", "grok"]) {
  const rig = useRealCli(demoScriptings[runtime]);

  test(`${runtime}'s own record of a thread goes with the last thread that needs it`, async () => {
    const { agent, thread } = await rig.open();
    const [source, helped, forked] = [rig.play("Noted."), rig.play("Helped."), rig.play("Noted.")];
    const delegating = rig.play(
      { toolCalls: [demoScriptings[runtime].calls.subagent(helped.prompt)] },
      "Done.",
      "Done.",
    );
    const other = await agent.createThread();
    await rig.complete(other, delegating);
    await expect.poll(() => filesWith(rig.drover, agent, helped.prompt)).not.toBe("");
    await rig.complete(thread, source);
    const fork = await thread.fork();

    await Promise.all([thread.delete(), other.delete()]);
    expect(await filesWith(rig.drover, agent, helped.prompt)).toBe("");
    const run = await rig.complete(fork, forked);
    expect(run.all("runtime_notice").map(({ code }) => code)).not.toContain("native_history_lost");
    expect(forked.requests[0].text).toContain(source.prompt);

    await fork.delete();
    for (const { prompt } of [source, forked]) expect(await filesWith(rig.drover, agent, prompt)).toBe("");
  });
}

test("retention removes that record from a workspace that is not running", async () => {
  onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 3 * 24 * 60 * 60_000, shouldAdvanceTime: true });
  const drover = await startDrover({ standby: false });
  const agent = await drover.createAgent((await startObedientModel("codex")).agent);
  await (await (await agent.createThread()).prompt("Remember the plums")).result();
  expect(await filesWith(drover, agent, "plums")).not.toBe("");
  vi.useRealTimers();
  await drover.close();

  const info = vi.fn();
  const log = { debug() {}, info, warn() {}, error() {} };
  const later = await startDrover({ dataDir: drover.dataDir, retentionDays: 2, log });
  await expect.poll(() => info.mock.calls.flat()).toContain("Old threads were deleted");
  expect(await filesWith(later, agent, "plums")).toBe("");
});
