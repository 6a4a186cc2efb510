import { expect, test } from "vitest";
import { lacksMessages } from "../../../drivers/claude-code/session-files.ts";

const id = (letter) => letter?.repeat(36) ?? null;
const message = (parent, own) =>
  JSON.stringify({ parentUuid: id(parent), message: { content: "Hello" }, uuid: id(own) });
const FIRST = message(null, "a");
const TORN = message("a", "b").slice(0, 70);

test.for([
  ["whole", [FIRST, message("a", "c")], false],
  ["without its end", [FIRST, TORN], true],
  ["without a turn in its middle", [FIRST, TORN, message("b", "c")], true],
  ["written on in the line that was cut", [FIRST, `${TORN}{"type":"mode"}`, message("b", "c")], true],
  ["cut short by a crash, and resumed from before that", [FIRST, TORN, message("a", "c")], false],
  ["copied from after a compaction", [message("b", "c")], false],
])("a transcript that is %s", ([, lines, isLacking]) => {
  expect(lacksMessages(lines.join("\n"), id("c"))).toBe(isLacking);
});
