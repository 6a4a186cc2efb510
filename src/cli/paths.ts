import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** A shell leaves the `~` of `--data=~/x` as it is. */
export function dataDirectory(given: string | undefined): string {
  if (given) return resolve(given.replace(/^~(?=$|\/)/, homedir()));
  return join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "drover");
}
