import { posix } from "node:path";
import { matchesWord } from "./glob.ts";
import { readScript, type SimpleCommand, UNKNOWN_COMMAND, UNKNOWN_WORD, type Word } from "./shell-reader.ts";

const SHELL = /^(?:ba|da|z|k|a)?sh$/;
const SYSTEM_SHELL = /^(?:(?:\/usr)?\/bin\/)?(?:ba|da|z)?sh$/;
/** Programs and builtins that run their arguments. */
const LAUNCHERS = new Set(
  (
    "alias builtin busybox chroot command doas env eval exec flock ionice nice nohup npx parallel setsid stdbuf " +
    "strace su sudo taskset time timeout trap unshare watch xargs"
  ).split(" "),
);
const FIND_ACTION = /^-(?:exec|ok)(?:dir)?$/;
const MAX_LAUNCHER_WORDS = 256;
const MAX_COMMANDS = 10_000;
const MAX_DEPTH = 4;

/** The commands that a script is seen to run. `bash -c '...'`, in which runtimes wrap them, stands for its content. */
export function commandsOf(script: string, depth = 0): SimpleCommand[] {
  if (depth > MAX_DEPTH) return [UNKNOWN_COMMAND];
  const commands = readScript(script).flatMap((command) => {
    const [shell, flag, inner, ...rest] = command.words;
    const isWrapper = SYSTEM_SHELL.test(shell?.text ?? "") && /^-l?c$/.test(flag?.text ?? "") && rest.length === 0;
    return isWrapper && command.plain && inner?.literal ? commandsOf(inner.text, depth + 1) : [command];
  });
  return commands.length > MAX_COMMANDS ? [UNKNOWN_COMMAND] : commands;
}

/** Whether `command` is certain to be `prefix` with nothing but more arguments. */
export function surelyRuns({ words, plain }: SimpleCommand, prefix: readonly string[]): boolean {
  return plain && prefix.every((pattern, index) => isWord(words[index], pattern));
}

/** Whether `command` could come to run `prefix`: by a path, through a launcher, or with its arguments in any order. */
export function mayRun({ words }: SimpleCommand, prefix: readonly string[], depth = 0): boolean {
  if (isCallOf(words, prefix)) return true;
  const name = programName(words[0]);
  const isLauncher =
    LAUNCHERS.has(name) || SHELL.test(name) || (name === "find" && words.some(({ text }) => FIND_ACTION.test(text)));
  if (!isLauncher) return false;
  if (depth > MAX_DEPTH || words.length > MAX_LAUNCHER_WORDS) return true;
  if (name === "eval" || name === "watch") {
    const script = words
      .slice(1)
      .map(({ text }) => text)
      .join(" ");
    if (scriptMayRun(script, prefix, depth + 1)) return true;
  }

  // Each launcher has its own options, so any argument may be where the command starts, or be a script.
  const all = name === "xargs" ? [...words, UNKNOWN_WORD] : words;
  return words.some(
    (word, index) =>
      runsItsInput(words.slice(index)) ||
      (index > 0 && (isCallOf(all.slice(index), prefix) || scriptMayRun(word.text, prefix, depth + 1))),
  );
}

/** A script may also be the value of an option or an alias. */
function scriptMayRun(text: string, prefix: readonly string[], depth: number): boolean {
  const value = /^(?:[\w-]+=|-S)(.+)/s.exec(text)?.[1];
  const scripts = [...(/[\s'"\\$`;&|()<>]/.test(text) ? [text] : []), ...(value ? [value] : [])];
  return scripts.some((script) => readScript(script).some((command) => mayRun(command, prefix, depth)));
}

/** A shell that is given no script runs whatever is piped to it. */
function runsItsInput([program, ...args]: readonly Word[]): boolean {
  if (!SHELL.test(programName(program))) return false;
  const hasScript = args.some(({ text }) => /^-[a-z]*c|\.\w+$/.test(text));
  return !hasScript || args.some(({ text }) => /^-[a-z]*s/.test(text));
}

function isCallOf([program, ...args]: readonly Word[], [name = "*", ...patterns]: readonly string[]): boolean {
  if (!program) return false;
  if (!program.literal) return true;
  if (!matchesWord(posix.basename(name), programName(program))) return false;
  if (patterns.every((pattern) => hasArgument(args, pattern))) return true;
  // An expansion may supply what is missing, unless this is plainly another subcommand: `git commit -m "$TEXT"`.
  const [first, wanted = ""] = [args[0], patterns[0]];
  const isOther = first?.literal && !first.text.startsWith("-") && /^\w/.test(wanted) && !isWord(first, wanted);
  return !isOther && args.some((word) => !word.literal);
}

function hasArgument(args: readonly Word[], pattern: string): boolean {
  if (args.some((word) => isWord(word, pattern))) return true;
  // `-rf` is also `-fr` and `-r -f`.
  const shortOptions = /^-[A-Za-z]+$/;
  const letters = args.flatMap(({ text }) => (shortOptions.test(text) ? text : [])).join("");
  return shortOptions.test(pattern) && [...pattern].every((letter) => letters.includes(letter));
}

function isWord(word: Word | undefined, pattern: string): boolean {
  return word?.literal === true && matchesWord(pattern, word.text);
}

function programName(word: Word | undefined): string {
  return posix.basename(word?.text ?? "");
}
