import { readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";

/** What a git configuration makes git run or read. The paths are as it spells them. */
export interface NamedPaths {
  readonly hooks: string[];
  readonly includes: string[];
}

const SECTION = /^\s*\[\s*([\w-]+)(?:[^\]"]|"(?:[^"\\]|\\.)*")*\]/;
const VARIABLE = /^\s*([\w-]+)\s*=((?:[^"#;\\]|\\.|"(?:[^"\\]|\\.)*")*)/;

/** An include counts whatever its condition is, and so does a value that a later one overrides. */
export function namedPaths(config: string): NamedPaths {
  const named: NamedPaths = { hooks: [], includes: [] };
  let section = "";
  for (const line of config.split(/\r?\n/)) {
    const [header = "", name] = SECTION.exec(line) ?? [];
    section = name ?? section;
    const [, variable, value = ""] = VARIABLE.exec(line.slice(header.length)) ?? [];
    const key = `${section}.${variable}`.toLowerCase();
    const path = unquote(value.trim()).replace(/^~(?=\/)/, () => homedir());
    if (path && key === "core.hookspath") named.hooks.push(withHuskyScripts(path));
    if (path && (key === "include.path" || key === "includeif.path")) named.includes.push(path);
  }
  return named;
}

/**
 * The hooks paths that are set outside a project, and may lead into it: for the user, the system, or the repository of
 * which it is a worktree. No agent can have written the project's own `.git`.
 */
export async function outerHookPaths(root: string): Promise<string[]> {
  const configHome = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  const files = new Set([join(homedir(), ".gitconfig"), join(configHome, "git", "config"), "/etc/gitconfig"]);
  const [, pointer] = /^gitdir: (.+)$/m.exec(await readIfFile(join(root, ".git"))) ?? [];
  if (pointer) {
    const own = resolve(root, pointer);
    const common = resolve(own, (await readIfFile(join(own, "commondir"))).trim());
    files.add(join(own, "config.worktree")).add(join(common, "config"));
  }
  const found: string[] = [];
  for (const file of files) {
    const { hooks, includes } = namedPaths(await readIfFile(file));
    found.push(...hooks);
    for (const include of includes) files.add(resolve(dirname(file), include));
  }
  return found;
}

async function readIfFile(path: string): Promise<string> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? readFile(path, "utf8").catch(() => "") : "";
}

function unquote(value: string): string {
  return value.replace(/\\(.)|"/g, "$1");
}

/** Husky 9 keeps stubs in `.husky/_`, which run the scripts of the same names in `.husky`. */
function withHuskyScripts(hooks: string): string {
  return basename(hooks) === "_" ? dirname(hooks) : hooks;
}
