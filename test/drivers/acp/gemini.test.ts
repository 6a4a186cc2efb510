import { gemini } from "../../../drivers/acp/index.ts";
import { scripting } from "../../../drivers/acp/presets/gemini/scripting.ts";
import { conformSlowStarter } from "../../support/conformance.ts";

conformSlowStarter({ driver: gemini, scripting });
