import { afterAll, onTestFinished } from "vitest";
import { builtinDrivers, demoScriptings } from "../../src/builtin-drivers.ts";
import { Service } from "../../src/testing/conformance/service.ts";
import { Stage } from "../../src/testing/conformance/stage.ts";

/** For tests of a built-in runtime that the conformance suite can't hold. Call the result for each test's stage. */
export function useStage(runtime: string, options = {}) {
  const driver = builtinDrivers.find((candidate) => candidate.runtime === runtime);
  let service: Promise<Service> | undefined;
  afterAll(async () => (await service)?.close());
  return async () => {
    // A standby would start processes that the test did not ask for.
    service ??= Service.start({ driver, scripting: demoScriptings[runtime], drover: { standby: false, ...options } });
    const stage = new Stage(await service);
    onTestFinished(() => stage.always(undefined));
    return stage;
  };
}
