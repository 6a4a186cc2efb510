import { afterAll, describe, test } from "vitest";
import { toy } from "../../examples/driver/driver.mjs";
import { scripting } from "../../examples/driver/scripting.mjs";
import { registerConformance } from "../../src/testing/index.ts";

registerConformance({ driver: toy, scripting, transport: "http" }, { describe, test, afterAll });
