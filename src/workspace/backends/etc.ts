import { join } from "node:path";
import { DEFAULT_HOME, INSIDE } from "./layout.ts";
import type { Mount } from "./mounts.ts";
import { type Owner, writeReadable } from "./storage.ts";

/** The files without which `whoami`, the login shell, `localhost` and `git commit` fail. `user` is as seen inside. */
export function writeEtc(directory: string, { uid, gid }: Owner, shell: string): Promise<Mount[]> {
  const files = {
    passwd: [
      `agent:x:${uid}:${gid}:Agent:${INSIDE.homes}/${DEFAULT_HOME}:${shell}`,
      "root:x:0:0:root:/root:/bin/sh",
      "nobody:x:65534:65534:nobody:/:/bin/false",
    ],
    group: [`agent:x:${gid}:`, "root:x:0:", "nogroup:x:65534:"],
    hosts: ["127.0.0.1 localhost workspace", "::1 localhost"],
    gitconfig: ["[user]", "name = Agent", "email = agent@workspace.invalid", "[safe]", "directory = *"],
  };
  return Promise.all(
    Object.entries(files).map(async ([name, lines]) => {
      const source = join(directory, name);
      await writeReadable(source, `${lines.join("\n")}\n`);
      return { source, target: `/etc/${name}` };
    }),
  );
}
