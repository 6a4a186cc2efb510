import { registerConformance } from "agent-drover/testing";
import { afterAll, describe, test } from "vitest";
import { gemini } from "../../../drivers/acp/index.ts";
import { scripting } from "../../../drivers/acp/presets/gemini/scripting.ts";

registerConformance({ driver: gemini, scripting, crowd: 3, drover: { standby: false } }, { describe, test, afterAll });
