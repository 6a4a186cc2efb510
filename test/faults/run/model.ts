import { setTimeout as sleep } from "node:timers/promises";
import { startScriptedModel } from "agent-drover/testing";
import { onTestFinished } from "vitest";
import { demoScriptings } from "../../../src/builtin-drivers.ts";
import { answerAside } from "../../../src/testing/scripting.ts";
import { API_KEY } from "../../support/obedient-model.ts";

export const RUNTIMES = ["codex", "claude-code", "grok", "loop"];
/** Every input is one of these, and no two are the same. */
const ORDER = /\b(say|run|stall|cut|fail)-\d+!/g;
const STALL_MS = 1500;

/**
 * A model that obeys each order once, and after that only talks. `heard` has the most times that one request held each
 * order. Every command that it calls for leaves its order in the file `ran`.
 */
export async function startFickleModel(runtime: string, heard = new Map<string, number>()) {
  const scripting = demoScriptings[runtime];
  const obeyed = new Set<string>();

  const script = (request) => {
    const aside = answerAside(scripting, request, "summary");
    if (aside) return aside;
    // Not the user's messages alone: Claude Code 2.1 sends a steer that follows a tool call under another role.
    const told = request.text.match(ORDER) ?? [];
    const counts = new Map<string, number>();
    for (const order of told) counts.set(order, (counts.get(order) ?? 0) + 1);
    for (const [order, count] of counts) heard.set(order, Math.max(count, heard.get(order) ?? 0));

    const order = told.at(-1) ?? "";
    const [kind, number] = obeyed.has(order) ? ["say"] : order.split(/[-!]/);
    obeyed.add(order);
    if (kind === "run") return { toolCalls: [scripting.calls.exec(`echo call-${number} >> /workspace/ran`)] };
    if (kind === "fail") return { error: { status: 500 } };
    return { text: words(kind === "stall" ? STALL_MS : 0), cut: kind === "cut" };
  };
  const model = await startScriptedModel({ script, apiKey: API_KEY, routes: scripting.routes, record: false });
  onTestFinished(() => model.close());
  return { close: model.close, agent: { ...scripting.agent(model.url), apiKey: API_KEY } };
}

async function* words(pauseMs: number) {
  yield "One, ";
  if (pauseMs) await sleep(pauseMs);
  yield* ["two, ", "three."];
}
