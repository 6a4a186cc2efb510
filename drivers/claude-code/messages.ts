import type { CommandCall, JsonObject, PromptInput } from "agent-drover/driver";

/** It waits out a turn that the agent began, where the default priority would join that. */
const OWN_TURN = { priority: "later" };

/** Without this, a leading `/` runs a command and `@path` inlines a file. */
const LITERAL = { client_composed: true };

export function promptMessage({
  prompt,
  context,
  images,
}: Pick<PromptInput, "prompt" | "context" | "images">): JsonObject {
  const pictures = images.map(({ mimeType, base64 }) => ({
    type: "image",
    source: { type: "base64", media_type: mimeType, data: base64 },
  }));
  return { ...userMessage([...text(context), ...pictures, ...text(prompt)]), ...LITERAL, ...OWN_TURN };
}

/** It joins the running turn after the next tool result, or else becomes the next native turn. */
export function steerMessage(steer: string): JsonObject {
  return { ...userMessage(steer), ...LITERAL };
}

/** Only the last block is read as a command, so context can go before it. */
export function commandMessage({ name, args = "" }: CommandCall, context?: string): JsonObject {
  return { ...userMessage([...text(context), ...text(`/${name} ${args}`.trim())]), ...OWN_TURN };
}

function userMessage(content: string | JsonObject[]): JsonObject {
  return { message: { role: "user", content } };
}

function text(text: string | undefined): JsonObject[] {
  return text ? [{ type: "text", text }] : [];
}
