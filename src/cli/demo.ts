import type { Input } from "../api/types.ts";
import { demoScriptings } from "../builtin-drivers.ts";
import { DroverError } from "../port/errors.ts";
import { demoScript } from "../testing/demo.ts";
import { startScriptedModel } from "../testing/model/server.ts";

export interface DemoModel extends AsyncDisposable {
  /** The fields of an agent that runs against it. */
  readonly agent: Input<"createAgent">;
}

export async function startDemoModel(runtime: string): Promise<DemoModel> {
  const scripting = demoScriptings[runtime];
  if (!scripting) {
    throw new DroverError(
      "invalid_request",
      `The demo runs ${Object.keys(demoScriptings).join(", ")}, and not "${runtime}".`,
    );
  }
  const model = await startScriptedModel({ script: demoScript(scripting), routes: scripting.routes, record: false });
  return { agent: { ...scripting.agent(model.url), apiKey: "demo-key" }, [Symbol.asyncDispose]: () => model.close() };
}
