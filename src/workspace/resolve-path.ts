import { homedir } from "node:os";
import { resolve } from "node:path";

/** A path on the host, as a person writes it. No shell has expanded the `~` of `--data=~/x`, a file or a program. */
export function resolvePath(path: string, directory = "."): string {
  return resolve(directory, path.replace(/^~(?=$|\/)/, homedir));
}
