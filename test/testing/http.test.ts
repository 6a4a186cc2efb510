import { afterAll, describe, test } from "vitest";
import { codex } from "../../drivers/codex/index.ts";
import { scripting } from "../../drivers/codex/scripting.ts";
import { registerConformance } from "../../src/testing/index.ts";

// All that involves a person or a tool crosses the API in mid-turn, so a real CLI goes through it over HTTP too.
const topics = ["interrupts", "approvals", "questions", "steering", "host tools", "guards"] as const;

registerConformance({ driver: codex, scripting, transport: "http", topics }, { describe, test, afterAll });
