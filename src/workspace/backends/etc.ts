import { join } from "node:path";
import { DEFAULT_HOME, INSIDE } from "./layout.ts";
import type { Mount } from "./mounts.ts";
import { type Owner, writeReadable } from "./storage.ts";

type EtcFiles = Record<"passwd" | "group" | "hosts" | "gitconfig", string>;

/** The files without which `whoami`, the login shell, `localhost` and `git commit` fail. The ids are as seen inside. */
export function etcFiles({ uid, gid }: Owner, shell: string): EtcFiles {
  return {
    passwd: lines(
      `agent:x:${uid}:${gid}:Agent:${INSIDE.homes}/${DEFAULT_HOME}:${shell}`,
      "root:x:0:0:root:/root:/bin/sh",
      "nobody:x:65534:65534:nobody:/:/bin/false",
    ),
    group: lines(`agent:x:${gid}:`, "root:x:0:", "nogroup:x:65534:"),
    hosts: lines("127.0.0.1 localhost workspace", "::1 localhost"),
    gitconfig: lines("[user]", "name = Agent", "email = agent@workspace.invalid", "[safe]", "directory = *"),
  };
}

export function writeEtc(directory: string, user: Owner, shell: string): Promise<Mount[]> {
  return Promise.all(
    Object.entries(etcFiles(user, shell)).map(async ([name, content]) => {
      const source = join(directory, name);
      await writeReadable(source, content);
      return { source, target: `/etc/${name}` };
    }),
  );
}

function lines(...texts: string[]): string {
  return `${texts.join("\n")}\n`;
}
