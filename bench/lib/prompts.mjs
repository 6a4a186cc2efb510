/** A prompt says what the scripted model is to do, and so what must come back. */

export const HELLO = "SCRIPT words 3";
export const BURST = "SCRIPT words 5000";
/** One word, and then the reply stays open. */
export const HOLD = "SCRIPT hold 1";

/** That many calls of the host tool, one after another, and then a word. */
export const callTool = (count) => `SCRIPT tool ${count}`;
/** That many commands, which change a file, and then a word. */
export const runCommand = (count) => `SCRIPT exec ${count}`;
/** A pause of that many milliseconds before each answer. */
export const slowly = (prompt, ms) => `${prompt} after ${ms}`;

export function readPrompt(prompt) {
  const [, verb, count = 1, pauseMs = 0] = /.*SCRIPT (\w+) (\d+)(?: after (\d+))?/s.exec(prompt) ?? [];
  return { verb, count: Number(count), pauseMs: Number(pauseMs) };
}

/** No word comes twice, because a CLI may cut off a reply that repeats itself. */
export function wordsFor(prompt) {
  const { verb, count } = readPrompt(prompt);
  return Array.from({ length: verb === "words" ? count : 1 }, (_, index) => `w${index} `);
}
