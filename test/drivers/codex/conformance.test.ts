import { registerConformance } from "agent-drover/testing";
import { afterAll, describe, test } from "vitest";
import { codex } from "../../../drivers/codex/index.ts";
import { scripting } from "../../../drivers/codex/scripting.ts";

registerConformance({ driver: codex, scripting }, { describe, test, afterAll });
