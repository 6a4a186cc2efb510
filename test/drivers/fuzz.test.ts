import fc from "fast-check";
import { expect, test } from "vitest";
import { endingOf as claudeEnding } from "../../drivers/claude-code/translate/ending.ts";
import { Translator as ClaudeTranslator } from "../../drivers/claude-code/translate/translator.ts";
import { Frame } from "../../drivers/claude-code/wire.ts";
import { endingOf as codexEnding } from "../../drivers/codex/failures.ts";
import { Translator as CodexTranslator } from "../../drivers/codex/translate.ts";
import { Notification } from "../../drivers/codex/wire.ts";
import { ErrorInfo, Failure } from "../../src/port/errors.ts";
import { StopReason, StreamEvent } from "../../src/port/events.ts";
import { transcriptOf } from "../../src/turn/transcript.ts";
import { jsonLike } from "../support/arbitrary.ts";

const TRANSLATORS = {
  codex: {
    wire: Notification,
    words: ["completed", "failed", "declined", "interrupted", "spawnAgent", "drover", "/bin/sh -c 'a", '{"error":1}'],
    create: () => new CodexTranslator("drover"),
    ending: ({ method, params }) => method === "turn/completed" && codexEnding(params.turn),
    reaches: ["text_delta", "reasoning_end", "text_retracted", "tool_call_start", "tool_call_end", "plan_update"],
  },
  "claude-code": {
    wire: Frame,
    words: ["Bash", "Edit", "write", "TodoWrite", "command", "<synthetic>", "max_tokens", "Exit code 2"],
    create: () => new ClaudeTranslator({ root: "/workspace", mount: "drover" }),
    ending: (frame) => frame.type === "result" && claudeEnding(frame),
    reaches: ["text_delta", "reasoning_end", "text_retracted", "tool_call_start", "tool_call_end", "usage_update"],
  },
};

test.each(Object.entries(TRANSLATORS))("whatever %s sends becomes valid events, or none", (_, subject) => {
  const seen = new Set();
  const property = fc.property(
    fc.array(jsonLike(subject.wire, subject.words), { maxLength: 300, size: "max" }),
    (lines) => {
      const translator = subject.create();
      const messages = lines.flatMap((line) => subject.wire.safeParse(line).data ?? []);
      const events = messages.flatMap((message) => translator.translate(message));
      for (const event of events) seen.add(StreamEvent.parse(event).type);
      transcriptOf(events);
      for (const ending of messages.map(subject.ending).filter(Boolean)) {
        const failure = ending instanceof Failure ? ending : ending.failure;
        if (failure) ErrorInfo.shape.code.parse(failure.code);
        else StopReason.parse(ending.stopReason);
      }
    },
  );
  fc.assert(property, { seed: 5, numRuns: 150 });
  expect([...seen]).toEqual(expect.arrayContaining(subject.reaches));
});
