import { posix } from "node:path";
import type { SimpleCommand } from "./shell-reader.ts";

/** No argument makes one of these write a file or run another program. */
const READERS = new Set(
  (
    "basename cat cd cmp cut df diff dirname du echo grep head id ls nl pwd readlink realpath stat tail tr true " +
    "uname wc which whoami"
  ).split(" "),
);
const GIT_READERS = new Set(["blame", "diff", "log", "ls-files", "rev-parse", "show", "status"]);

/** These only read, given the right arguments. */
const CAREFUL_READERS = new Map<string, (args: readonly string[]) => boolean>([
  ["find", (args) => !args.some((arg) => /^-(?:exec|ok|delete|fprint|fls)/.test(arg))],
  ["rg", (args) => !args.some((arg) => /^--(?:pre|hostname-bin)/.test(arg))],
  ["git", ([verb = "", ...args]) => GIT_READERS.has(verb) && !args.some((arg) => /^--(?:ou|ext|textc)/.test(arg))],
  [
    "sed",
    ([quiet, script = "", ...files]) =>
      quiet === "-n" && /^\d+(?:,(?:\d+|\$))?p$/.test(script) && !files.some((file) => file.startsWith("-")),
  ],
]);

/**
 * Git takes any directory with a `HEAD`, `objects` and `refs` for a repository, and runs what its `config` names. A
 * project can hold such a directory as plain files. So git only reads at the root.
 */
export function onlyRead(commands: readonly SimpleCommand[], { root, cwd }: { root: string; cwd: string }): boolean {
  const isRoot = (path: string): boolean => posix.resolve(root, path) === root;
  const leavesRoot = ({ words: [program, to, ...rest] }: SimpleCommand): boolean =>
    program?.text === "cd" && !(to?.literal && rest.length === 0 && isRoot(to.text));
  const runsGit = commands.some(({ words }) => words[0]?.text === "git");
  return commands.every(isReader) && !(runsGit && (!isRoot(cwd) || commands.some(leavesRoot)));
}

function isReader({ words, plain }: SimpleCommand): boolean {
  const [program = "", ...args] = words.map((word) => word.text);
  if (!plain) return false;
  if (READERS.has(program)) return true;
  return words.every((word) => word.literal) && CAREFUL_READERS.get(program)?.(args) === true;
}
