import { registerConformance } from "agent-drover/testing";
import { afterAll, describe, test } from "vitest";
import { grok } from "../../../drivers/grok/index.ts";
import { scripting } from "../../../drivers/grok/scripting.ts";

registerConformance({ driver: grok, scripting }, { describe, test, afterAll });
