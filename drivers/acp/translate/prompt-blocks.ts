import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { CommandCall, Image } from "agent-drover/driver";

export interface PromptParts {
  readonly prompt: string;
  readonly context?: string;
  /** For an agent that has no place for them but the prompt. Empty: the earlier ones are withdrawn. */
  readonly instructions?: string;
  /** ACP has no field for an output schema. */
  readonly outputFormat?: string;
  readonly images: readonly Image[];
  readonly imagePaths: readonly string[];
}

/** Invisible, and no white space, so it outlasts an agent's trimming. */
export const WORD_JOINER = "\u2060";

export function promptBlocks(parts: PromptParts): ContentBlock[] {
  const { prompt, context, instructions, outputFormat, images, imagePaths } = parts;
  const texts = [
    instructions !== undefined && instructionsBlock(instructions),
    context && tagged("context", context),
    imagePaths.length > 0 && tagged("images", `The user's images are in these files:\n${imagePaths.join("\n")}`),
    defuseCommand(prompt),
    outputFormat && `\n\n${outputFormat}`,
  ];
  return [
    ...texts.flatMap((text): ContentBlock[] => (text ? [{ type: "text", text }] : [])),
    ...images.map(({ mimeType, base64 }): ContentBlock => ({ type: "image", mimeType, data: base64 })),
  ];
}

/** An agent runs a text that begins with a slash as a command, and some take `$` or `!` likewise. */
export function defuseCommand(text: string): string {
  return /^\s*[/$!]/.test(text) ? WORD_JOINER + text : text;
}

export function commandBlocks({ name, args }: CommandCall): ContentBlock[] {
  return [{ type: "text", text: args ? `/${name} ${args}` : `/${name}` }];
}

export function instructionsBlock(instructions: string): string {
  return tagged("instructions", instructions || "The earlier instructions no longer apply.");
}

function tagged(tag: string, text: string): string {
  return `<${tag}>\n${text}\n</${tag}>\n\n`;
}
