/** A part of the system message. Whatever it holds, the model sees. */
export interface PromptBlock {
  readonly name: string;
  readonly text: string;
  /** It differs from run to run, so it goes last, where it spoils no provider's prefix cache. */
  readonly dynamic?: boolean;
  /** Lower comes first. Default: 0. */
  readonly priority?: number;
}

/** Instructions for one kind of task. A skill tells the model how; a tool lets it act. */
export interface Skill extends Omit<PromptBlock, "text"> {
  readonly description?: string;
  readonly instructions: string;
}

/** The same blocks give the same text, in whatever order and locale they come. */
export function compilePrompt(blocks: readonly PromptBlock[]): string {
  return blocks
    .filter(({ text }) => text.trim())
    .sort(compareBlocks)
    .map(({ text }) => text)
    .join("\n");
}

export function skillBlock({ description, instructions, ...block }: Skill): PromptBlock {
  return { ...block, text: [`## Skill: ${block.name}`, description, instructions].filter(Boolean).join("\n") };
}

function compareBlocks(left: PromptBlock, right: PromptBlock): number {
  return (
    Number(left.dynamic ?? false) - Number(right.dynamic ?? false) ||
    (left.priority ?? 0) - (right.priority ?? 0) ||
    Number(left.name > right.name) - Number(left.name < right.name)
  );
}
