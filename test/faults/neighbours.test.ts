import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { startNeighbours } from "./support/neighbours.ts";
import { bridgesOf } from "./support/processes.ts";

const TIMEOUT = { timeout: 300_000 };
const failsWith = (code) => ({ status: "failed", error: { code } });

const AGENT_TRICKS = {
  text: failsWith("frame_too_large"),
  calls: failsWith("frame_too_large"),
  cards: failsWith("frame_too_large"),
  "small cards": { status: "completed" },
  line: failsWith("frame_too_large"),
  values: failsWith("frame_too_large"),
  unread: failsWith("runtime_stalled"),
  garbage: { status: "completed" },
  uploads: { status: "completed", text: expect.stringContaining("429") },
};

const BRIDGE_TRICKS = {
  garbage: "workspace_unavailable",
  flood: "too_large",
  values: "too_large",
  "wrong entries": "workspace_unavailable",
  lies: "workspace_unavailable",
};

async function badAgent({ service, workspace, model }, fields = {}) {
  return service.drover.createAgent({
    runtime: "acp",
    workspaceId: (await workspace("/opt/bad-agent")).id,
    command: "node",
    args: ["/opt/bad-agent/agent.mjs"],
    apiKey: model.agent.apiKey,
    baseUrl: model.agent.baseUrl,
    env: { KEY: "{{apiKey}}", URL: "{{baseUrl}}" },
    ...fields,
  });
}

test("an agent that floods or sends garbage harms only its own turn", TIMEOUT, async () => {
  const street = await startNeighbours();
  const agent = await badAgent(street);
  for (const [trick, outcome] of Object.entries(AGENT_TRICKS)) {
    const turn = await (await agent.createThread()).prompt(trick);
    const { status, error, text } = await street.survives(turn.result());
    expect({ status, error, text: text.slice(0, 100) }, trick).toMatchObject(outcome);
    await street.expectNoHarm();
  }
});

test("a bridge that floods, lies or sends garbage harms only its own workspace", TIMEOUT, async () => {
  const street = await startNeighbours();
  for (const [trick, code] of Object.entries(BRIDGE_TRICKS)) {
    const workspace = await street.workspace("/opt/bad-bridge");
    await expect(street.survives(workspace.listFiles(trick)), trick).rejects.toMatchObject({ code });
    await street.expectNoHarm();
    await workspace.delete();
  }
});

// It waits out the real deadlines, which deadlines.test.ts skips with a false clock.
test.runIf(process.env.DROVER_TEST_ALL)("what hangs is ended, and holds nothing else up", TIMEOUT, async () => {
  const street = await startNeighbours();
  const [deaf, frozen] = [await street.workspace("/opt/bad-bridge"), await street.workspace("/opt/bad-agent")];
  const silent = await badAgent(street, { timeouts: { silenceMs: 3000 } });
  const hung = await (await silent.createThread()).prompt("hang");
  const listing = deaf.listFiles("hang").catch((error) => error);
  await street.expectNoHarm();
  // A listing may take 15 minutes, so a quick call must meet the deaf bridge. One that overtakes the listing is answered.
  const read = () => deaf.readText("file").catch((error) => (error.code === "not_found" ? read() : error));
  const reading = read();
  const freezing = frozen.exec("sleep 1; kill -STOP $PPID; sleep 600");
  await street.expectNoHarm();
  expect(await hung.result()).toMatchObject(failsWith("runtime_stalled"));
  for (const call of [listing, reading]) expect(await call).toMatchObject({ code: "workspace_unavailable" });
  expect(await freezing).toMatchObject({ error: { code: "workspace_unavailable" } });
  await street.expectNoHarm();

  for (const bridge of bridgesOf(street.service.pid())) process.kill(bridge, "SIGSTOP");
  const beforeAnyDeadline = setTimeout(50_000, "still running", { ref: false });
  expect(await Promise.race([street.service.stop("SIGINT"), beforeAnyDeadline])).toBe(0);
});
