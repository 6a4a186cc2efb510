import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { freshDirectory } from "./settings.mjs";

/** A git repository with that many files of a kilobyte, all committed. */
export async function repositoryOf(files) {
  const directory = freshDirectory("project");
  for (let index = 0; index < files; index += 1) {
    const folder = join(directory, `package-${index % 50}`, `module-${index % 2500}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${index}.js`), `export const value = ${index};\n`.repeat(40));
  }
  const git = (...args) =>
    execa("git", ["-c", "user.name=Bench", "-c", "user.email=bench@bench.invalid", ...args], { cwd: directory });
  await git("init");
  await git("-c", "core.bigFileThreshold=1", "add", ".");
  await git("commit", "--quiet", "--message=Start");
  return directory;
}
