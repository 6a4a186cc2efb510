import { existsSync } from "node:fs";
import { mkdtemp, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { hostPlatform, INSIDE } from "../layout.ts";
import { makeReadable, removeTree, serviceOwner, writeReadable } from "../storage.ts";
import { ask, type Engine } from "./engine.ts";
import { identityOf, userArguments } from "./identity.ts";
import { findImage } from "./image.ts";

const LIB = `${INSIDE.node}/lib`;

/** Runs the lent Node on its own loader and libraries, so it needs nothing of the image's. */
export const LENT_NODE = [`${LIB}/loader`, "--library-path", LIB, `${LIB}/node`] as const;

/** Copies the Node in $1 to the directory $2, with all that it links to. */
const COPY = `cd "$2" && cp "$1" node && cp -L $(ldd "$1" | grep -o '/[^ ]*') . && cp ld-* loader`;

/** Under the loader `process.execPath` is wrong, so scripts get the plain program wherever the image can run it. */
const WRAPPER = `#!/bin/sh
${LIB}/node --version >/dev/null 2>&1 && exec ${LIB}/node "$@"
exec ${LENT_NODE.join(" ")} "$@"
`;

/** Returns a directory with a Node for any image: the service's own where that can run there, else the workspace image's. */
export async function lendNode(engine: Engine, cacheDir: string): Promise<string> {
  const { os, arch } = engine.platform;
  // A distribution's shared build also needs files in /usr/share.
  const ownFits =
    os === hostPlatform.os && arch === hostPlatform.arch && !Reflect.get(process.config.variables, "node_shared");
  const target = join(cacheDir, "node", `${ownFits ? process.version : "image"}-${arch}`);
  if (existsSync(target)) return target;
  await makeReadable(dirname(target));
  const draft = await mkdtemp(`${target}.`);
  try {
    const lib = join(draft, "lib");
    await Promise.all([makeReadable(lib), writeReadable(join(draft, "bin/node"), WRAPPER)]);
    if (ownFits) await execa("sh", ["-c", COPY, "sh", process.execPath, lib]);
    else await copyFromImage(engine, lib);
    await execa("chmod", ["-R", "755", draft]);
    await rename(draft, target).catch((error) => {
      if (!existsSync(target)) throw error;
    });
    return target;
  } finally {
    await removeTree(draft);
  }
}

async function copyFromImage(engine: Engine, directory: string): Promise<void> {
  const { name, node = "" } = await findImage(engine, undefined);
  const user = userArguments(engine, identityOf(engine, serviceOwner()));
  const options = ["--rm", "--network=none", "--security-opt=label=disable", ...user, `--volume=${directory}:/out`];
  await ask(engine, ["run", ...options, "--entrypoint=sh", name, "-c", COPY, "sh", node, "/out"]);
}
