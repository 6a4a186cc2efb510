import { claudeCode } from "../../../drivers/claude-code/index.ts";
import { scripting } from "../../../drivers/claude-code/scripting.ts";
import { conform } from "../../support/conformance.ts";

conform({ driver: claudeCode, scripting, transport: "library" });
