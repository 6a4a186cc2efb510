import { startScriptedModel } from "agent-drover/testing";
import { onTestFinished } from "vitest";
import { demoScriptings } from "../../src/builtin-drivers.ts";
import { deferred } from "../../src/driver.ts";
import { answerAside } from "../../src/testing/scripting.ts";

export const API_KEY = "sk-made-up-0123456789abcdefghij";

/**
 * A model that does what the prompt's last order says: `RUN<command>`, `HOLD` (says "Begun. " and waits for `release`),
 * or `RECALL<word>` (says whether an earlier prompt had it).
 */
export async function startObedientModel(runtime = "codex") {
  const scripting = demoScriptings[runtime];
  const released = deferred();
  async function* held() {
    yield "Begun. ";
    await released.promise;
    yield "Done.";
  }
  const script = (request) => {
    const aside = answerAside(scripting, request, "summary");
    if (aside) return aside;
    const [, order, argument] = [...request.prompt.matchAll(/\b(RUN|HOLD|RECALL)(?:<(.*?)>\.)?/gs)].at(-1) ?? [];
    if (order === "HOLD") return { text: held() };
    if (order === "RECALL") return { text: request.text.split(argument).length > 2 ? "I remember." : "I forgot." };
    if (order !== "RUN") return { text: "Hello." };
    const result = request.toolResults.at(-1);
    return result === undefined ? { toolCalls: [scripting.calls.exec(argument)] } : { text: "Ran." };
  };
  const model = await startScriptedModel({ script, apiKey: API_KEY, routes: scripting.routes });
  onTestFinished(() => model.close());
  return { model, release: released.resolve, agent: { ...scripting.agent(model.url), apiKey: API_KEY } };
}
