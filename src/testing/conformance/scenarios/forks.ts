import assert from "node:assert/strict";
import { assertFields, assertHas, assertLacks } from "../checks.ts";
import { assertStillUnusual, unusualThread } from "../choices.ts";
import { type Scenario, scenario } from "../scenario.ts";

/** The host forks a thread of any runtime, from its transcript where the driver can't, so these always run. */
export const forks: Scenario[] = [
  scenario("a fork knows its source's turns, and from then on the two are apart", [], async (stage) => {
    const source = await stage.newThread();
    const common = await stage.converse(source);
    const forking = source.fork();
    if ((await source.controls()).capabilities.fork === "none") return assert.rejects(forking, { code: "unsupported" });
    const fork = await forking;
    const play = stage.play({ text: "Only in the fork.", usage: { inputTokens: 77, outputTokens: 7 } });
    const { notices, usage } = await (await stage.complete(fork, play)).record;
    assertHas(play.last.text, common);
    if (stage.has("fork")) assertLacks(notices, "native_history_lost");
    if (stage.has("usage")) assertFields(usage, { inputTokens: 77, outputTokens: 7 });

    const later = await stage.converse(source);
    assertLacks(await stage.recall(source), "Only in the fork.");
    assertLacks(await stage.recall(fork), later);
  }),

  scenario("a fork at an earlier turn knows nothing of the later ones", [], async (stage) => {
    const source = await stage.newThread();
    const [first, second, third] = [
      await stage.converse(source),
      await stage.converse(source),
      await stage.converse(source),
    ];
    const turnId = (await source.listTurns()).items[1]?.id;
    const { fork: reach } = (await source.controls()).capabilities;
    if (reach !== "any_turn") {
      return assert.rejects(source.fork({ turnId }), { code: reach === "none" ? "unsupported" : "fork_latest_only" });
    }
    const fork = await source.fork({ turnId });
    const known = await stage.recall(fork);
    for (const answer of [first, second]) assertHas(known, answer);
    assertLacks(known, third);

    const knownToNext = await stage.recall(await fork.fork({ turnId: (await fork.listTurns()).items[0]?.id }));
    assertHas(knownToNext, first);
    assertLacks(knownToNext, second, "A fork of a fork, at a turn that was copied, kept too much");
  }),

  scenario("the model, the mode and the tools survive a fork", ["fork"], async (stage) => {
    const source = await unusualThread(stage);
    await stage.converse(source);
    await assertStillUnusual(stage, await source.fork());
  }),
];
