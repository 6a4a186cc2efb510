import { opencode } from "../../../drivers/acp/index.ts";
import { scripting } from "../../../drivers/acp/presets/opencode/scripting.ts";
import { conformSlowStarter } from "../../support/conformance.ts";

conformSlowStarter({ driver: opencode, scripting });
