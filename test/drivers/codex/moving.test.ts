import { describe, expect, test } from "vitest";
import { gate } from "../../../src/testing/conformance/play.ts";
import { useCodex } from "./support.ts";

const rig = useCodex();
const { play, run } = rig;

describe("moving a thread between processes", () => {
  test("the outdated process lets go of the thread while it finishes another's turn", async () => {
    const own = await rig.agent();
    const [moving, busy] = [await own.createThread(), await own.createThread()];
    await run(moving, play("REMEMBERED"));
    const working = gate();
    const slow = await busy.prompt(play(working.step).prompt);
    await working.reached;
    await own.update({ reasoningSummary: "concise" });

    const script = play("Moved.");
    expect(await run(moving, script)).toMatchObject({ text: "Moved.", notices: [], usage: { inputTokens: 100 } });
    expect(script.last.body.reasoning.summary).toBe("concise");
    expect(script.last.text).toContain("REMEMBERED");
    working.open();
    expect((await slow.result()).status).toBe("completed");
  });

  test("a turn that fails right after a resume is not charged for the thread's past", async () => {
    const own = await rig.agent();
    const thread = await own.createThread();
    await run(thread, play("One."));
    await own.update({ reasoningSummary: "concise" });
    const headers = { "x-codex-primary-used-percent": "100" };
    const turn = await run(
      thread,
      play({ error: { status: 429, headers, body: { error: { type: "usage_limit_reached" } } } }),
    );
    expect(turn).toMatchObject({ error: { code: "rate_limited" }, usage: { inputTokens: 0 } });
  });
});
