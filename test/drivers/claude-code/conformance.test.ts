import { registerConformance } from "agent-drover/testing";
import { afterAll, describe, test } from "vitest";
import { claudeCode } from "../../../drivers/claude-code/index.ts";
import { scripting } from "../../../drivers/claude-code/scripting.ts";

registerConformance({ driver: claudeCode, scripting }, { describe, test, afterAll });
