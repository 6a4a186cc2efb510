import { registerConformance } from "agent-drover/testing";
import { afterAll, describe, test } from "vitest";
import { loop } from "../../../drivers/loop/driver.ts";
import { loopScripting } from "../../../drivers/loop/scripting.ts";

registerConformance({ driver: loop, scripting: loopScripting }, { describe, test, afterAll });
