import { describe, expect, test } from "vitest";
import { MAX_IDLE_SESSIONS } from "../../src/kit/idle-sessions.ts";
import { useStage } from "../support/stage.ts";

describe.each(["codex", "grok"])("%s, whose threads share a process", (runtime) => {
  const newStage = useStage(runtime);

  test("many newer threads cost an old one neither its memory nor its commands", { timeout: 90_000 }, async () => {
    const stage = await newStage();
    const agent = await stage.newAgent();
    const [resting, working, server] = [await agent.createThread(), await agent.createThread(), stage.file()];
    const answer = await stage.converse(resting);
    await stage.complete(working, stage.play(stage.calls.background(server.pulseCommand)));
    await server.appears();
    for (let count = 0; count <= MAX_IDLE_SESSIONS; count += 1) await stage.converse(await agent.createThread());
    expect(await stage.recall(resting)).toContain(answer);
    await server.pulses();
  });
});
