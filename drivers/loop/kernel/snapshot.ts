import { assertVersion, KernelError, parseJson } from "./errors.ts";
import type { Message, ToolCall, ToolMessage } from "./messages.ts";
import type { Thought } from "./ports.ts";
import * as shape from "./shape.ts";

const SNAPSHOT_VERSION = 1;

/** A suspended cycle, as plain JSON. It holds the conversation, so store it as such. Resuming it twice acts twice. */
export interface Snapshot extends Readonly<Progress> {
  readonly version: typeof SNAPSHOT_VERSION;
  readonly agentId: string;
}

/** Where a cycle stands. */
export interface Progress {
  /** The number of thoughts so far. */
  round: number;
  context: string[];
  messages: Message[];
  reflection?: string;
  /** The round's calls whose results are not yet in `messages`, in order. */
  slots: Slot[];
  /** A thought that is withheld until its text is approved. */
  draft?: { readonly thought: Thought; readonly question: string };
}

export type Slot = { readonly call: ToolCall } & (
  | { readonly stage: "new" | "cleared" }
  | { readonly stage: "approval" | "question"; readonly question: string; readonly detail?: unknown }
  | { readonly stage: "settled"; readonly result: ToolMessage; readonly detail?: unknown }
);

/** What a suspended cycle needs a reply to. */
export type Wait = { readonly id: string; readonly question: string } & (
  | { readonly kind: "approval" | "question"; readonly call: ToolCall; readonly detail?: unknown }
  | { readonly kind: "text"; readonly draft: string }
);

export function takeSnapshot(agentId: string, progress: Progress): Snapshot {
  return { version: SNAPSHOT_VERSION, agentId, ...copyProgress(progress) };
}

export function copyProgress({ round, context, messages, reflection, slots, draft }: Progress): Progress {
  return { round, context: [...context], messages: [...messages], reflection, slots: [...slots], draft };
}

/** In the order in which `resume` takes the replies. Empty after a pause. */
export function waitsOf({ slots, draft }: Pick<Snapshot, "slots" | "draft">): Wait[] {
  if (draft) return [{ kind: "text", id: "text", question: draft.question, draft: draft.thought.text }];
  return slots.flatMap((slot) =>
    "question" in slot
      ? { kind: slot.stage, id: slot.call.id, call: slot.call, question: slot.question, detail: slot.detail }
      : [],
  );
}

/** The calls that a resume may still run. */
export function remainingCalls({ slots }: Snapshot): ToolCall[] {
  return slots.filter(({ stage }) => stage !== "settled" && stage !== "question").map(({ call }) => call);
}

export function parseSnapshot(json: string): Snapshot {
  const snapshot = parseJson(json, "invalid_snapshot");
  assertSnapshot(snapshot);
  return snapshot;
}

export function assertSnapshot(value: unknown): asserts value is Snapshot {
  assertVersion(value, SNAPSHOT_VERSION, "invalid_snapshot");
  const [fault] = snapshotShape(value, "");
  if (fault) throw new KernelError("invalid_snapshot", `The snapshot is damaged at ${fault}.`);
}

const calls = shape.listOf(shape.toolCall);
const image = shape.fields({ mimeType: shape.text, base64: shape.text });
const message = shape.variants("role", {
  user: shape.fields({ text: shape.text, images: shape.optional(shape.listOf(image)) }),
  assistant: shape.fields({ text: shape.text, calls }),
  tool: shape.toolMessage,
});

/** A slot's stage is also told by which of these fields it has. */
const absent = shape.oneOf([undefined]);
const slotWith = (own: Record<string, shape.Shape> = {}): shape.Shape =>
  shape.fields({ call: shape.toolCall, question: absent, result: absent, ...own });
const slot = shape.variants("stage", {
  new: slotWith(),
  cleared: slotWith(),
  approval: slotWith({ question: shape.text }),
  question: slotWith({ question: shape.text }),
  settled: slotWith({ result: shape.toolMessage }),
});

const thought = shape.fields({ text: shape.text, calls: shape.optional(calls) });

export const snapshotShape: shape.Shape = shape.fields({
  agentId: shape.text,
  round: shape.count,
  context: shape.listOf(shape.text),
  messages: shape.listOf(message),
  reflection: shape.optional(shape.text),
  slots: shape.listOf(slot),
  draft: shape.optional(shape.fields({ thought, question: shape.text })),
});
