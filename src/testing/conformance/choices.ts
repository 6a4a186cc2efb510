import assert from "node:assert/strict";
import type { Thread } from "../../index.ts";
import type { ModelRequest } from "../model/types.ts";
import { assertHas, word } from "./checks.ts";
import type { Stage, ThreadFields, TurnFields } from "./stage.ts";

type Choice = Partial<Pick<ModelRequest, "model" | "effort">>;

/** The scripting's first or second model and effort. */
export function choice({ scripting }: Stage, index: 0 | 1): Choice {
  return { model: scripting.models?.[index], effort: scripting.efforts?.[index] };
}

/** Runs a turn, and returns the model and effort that the endpoint was asked for. */
export async function observeChoice(stage: Stage, thread: Thread, fields?: TurnFields): Promise<Choice> {
  const play = stage.play();
  await stage.complete(thread, play, fields);
  return { model: play.last.model, effort: play.last.effort };
}

export function assertChoice(observed: Choice, { model, effort }: Choice): void {
  if (model) assertHas(observed.model, model, `Expected the model ${model}, not ${observed.model}`);
  if (effort) assert.equal(observed.effort, effort);
}

/** A thread whose settings are all away from their defaults, of an agent that would deny whatever it is asked. */
export function unusualThread(stage: Stage): Promise<Thread> {
  const fields: ThreadFields = { ...choice(stage, 0), permissionMode: stage.scripting.unaskedMode };
  return stage.newThread({ approvals: "deny" }, fields);
}

export async function assertStillUnusual(stage: Stage, thread: Thread): Promise<void> {
  assertChoice(await observeChoice(stage, thread), choice(stage, 0));
  if (stage.has("calls.hostTool")) {
    const text = word();
    await stage.complete(thread, stage.play(stage.hostTool("shout", text)));
    assert.equal(stage.toolUses(text)[0]?.context.identity.threadId, thread.id, "The tools are not this thread's");
  }
  if (stage.has("scripting.unaskedMode") && stage.has("calls.exec")) {
    const file = stage.file();
    await stage.complete(thread, stage.play(stage.calls.exec(`echo made > ${file.path}`)));
    assert.ok(file.exists, "The thread lost its permission mode");
  }
}
