import { codex } from "../../../drivers/codex/index.ts";
import { scripting } from "../../../drivers/codex/scripting.ts";
import { conform } from "../../support/conformance.ts";

conform({ driver: codex, scripting, transport: "http" });
