import { styleText } from "node:util";

/** An agent's output must not drive the terminal. With no control character left, no sequence can begin. */
export function harmless(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}

export type Style = "dim" | "bold" | "red" | "green" | "yellow" | "cyan";

/** Makes text harmless, and colours it where the terminal has colours. */
export function paint(style: Style, text: string): string {
  const hasColors = process.stderr.isTTY && process.stderr.hasColors();
  const safe = harmless(text);
  return hasColors ? styleText(style, safe, { validateStream: false }) : safe;
}
