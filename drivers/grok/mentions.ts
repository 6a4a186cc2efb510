import { posix } from "node:path";
import { hasCode, type Workspace } from "agent-drover/driver";
import { WORD_JOINER } from "../acp/index.ts";

/** An `@` that does not follow a word, and the next word after it. No path is longer. */
const MENTION = /(?<![\p{L}\p{N}_])@(?=[@\s]{0,64}(\S{1,4096}))/gu;
const LINE_RANGE = /:L?\d+-L?\d+$/;
/** Past this many, mentions are defused without a look. */
const MAX_LOOKUPS = 64;

/**
 * Grok 1.0.41 inlines the file that `@path` names, and has no switch for that. An invisible character stops it. That is
 * put only where such a file exists, since a model would copy it into code with each `@Override` or `@types/node`.
 */
export async function defuseMentions(text: string, workspace: Pick<Workspace, "root" | "files">): Promise<string> {
  const words = new Set<string>();
  for (const [, word = ""] of text.matchAll(MENTION)) if (words.add(word).size === MAX_LOOKUPS) break;
  const harmless = new Set<string>();
  await Promise.all(
    [...words].map(async (word) => {
      if (await isMissing(word.replace(LINE_RANGE, ""), workspace)) harmless.add(word);
    }),
  );
  return text.replace(MENTION, (at, word: string) => (harmless.has(word) ? at : at + WORD_JOINER));
}

async function isMissing(path: string, { root, files }: Pick<Workspace, "root" | "files">): Promise<boolean> {
  try {
    (await files.read(posix.resolve(root, path))).destroy();
    return false;
  } catch (error) {
    return hasCode(error, "not_found");
  }
}
