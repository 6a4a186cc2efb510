import { registerConformance } from "agent-drover/testing";
import { afterAll, describe, test } from "vitest";
import { grok } from "../../../drivers/grok/index.ts";
import { scripting } from "../../../drivers/grok/scripting.ts";

// Grok 1.0.41 waits on an issuer that is down for longer than most scenarios take.
registerConformance({ driver: grok, scripting, timeoutMs: 120_000 }, { describe, test, afterAll });
