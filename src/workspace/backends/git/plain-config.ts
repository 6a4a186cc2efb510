/** What cloning, committing and checking out write. None of it names a program, or a file with more settings. */
const PLAIN_KEYS: Readonly<Record<string, string>> = {
  core:
    "repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf eol " +
    "sparsecheckout sparsecheckoutcone",
  remote: "url pushurl fetch tagopt promisor partialclonefilter",
  branch: "remote merge rebase",
  submodule: "url active",
  user: "name email",
  extensions: "worktreeconfig",
  index: "sparse",
  gc: "auto",
  pull: "rebase ff",
  push: "default autosetupremote",
  commit: "gpgsign",
};
const PLAIN = new Set(
  Object.entries(PLAIN_KEYS).flatMap(([section, names]) => names.split(" ").map((name) => `${section}.${name}`)),
);

// Narrower than git's grammar: with no backslash, and nothing after a header, no line can be read in two ways.
const BLANK = /^[ \t]*([#;].*)?$/;
const SECTION = /^\[([a-z]+)(?: "[^"\\\r]*")?\]$/i;
const VARIABLE = /^[ \t]*([a-z]+) = ([^\\\r]*)$/i;

/** Whether a repository's configuration surely has git run nothing. `isCheckout` judges a `core.worktree`. */
export function isPlainConfig(config: string, isCheckout: (path: string) => boolean): boolean {
  let section = "";
  return config.split("\n").every((line) => {
    if (BLANK.test(line)) return true;
    const [, header] = SECTION.exec(line) ?? [];
    if (header) section = header.toLowerCase();
    const [, name = "", value = ""] = VARIABLE.exec(line) ?? [];
    const key = `${section}.${name.toLowerCase()}`;
    if (key === "core.worktree") return !/["#;]/.test(value) && isCheckout(value);
    if (key === "extensions.objectformat") return value === "sha256";
    return header !== undefined || PLAIN.has(key);
  });
}

export function hashBytesOf(config: string): number {
  return /(^|\n)[ \t]*objectformat = sha256(\n|$)/i.test(config) ? 32 : 20;
}
