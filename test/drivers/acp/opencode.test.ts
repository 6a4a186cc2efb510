import { registerConformance } from "agent-drover/testing";
import { afterAll, describe, test } from "vitest";
import { opencode } from "../../../drivers/acp/index.ts";
import { scripting } from "../../../drivers/acp/presets/opencode/scripting.ts";

registerConformance(
  { driver: opencode, scripting, crowd: 3, drover: { standby: false } },
  { describe, test, afterAll },
);
