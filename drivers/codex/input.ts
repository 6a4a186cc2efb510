import type { Image, JsonObject } from "agent-drover/driver";
import type { UserInput } from "./wire.ts";

const SKILL_MENTION = /\$([\w:-]+)/g;
const AFTER_SKILL_LINK_SIGIL = /(?<=\[\$)(?=[\w:-]+\]\s*\()/;

/**
 * Text that reaches the model as it stands. Codex 0.177 would inline the skill behind a `$name` or a `[$name](path)`.
 * Naming a skill outright, at a path where there is none, stops the first; a link only counts within one item.
 */
export function literal(text: string | undefined): UserInput[] {
  if (!text) return [];
  const names = new Set(Array.from(text.matchAll(SKILL_MENTION), ([mention]) => mention.slice(1)));
  return [
    ...text.split(AFTER_SKILL_LINK_SIGIL).map((part): UserInput => ({ type: "text", text: part })),
    ...Array.from(names, (name): UserInput => ({ type: "skill", name, path: "/dev/null" })),
  ];
}

export function image({ mimeType, base64 }: Image): UserInput {
  return { type: "image", url: `data:${mimeType};base64,${base64}` };
}

/** A message for `thread/inject_items`, which adds to the history and starts no turn. */
export function historyMessage(role: "developer" | "user", text: string): JsonObject {
  return { type: "message", role, content: [{ type: "input_text", text }] };
}
