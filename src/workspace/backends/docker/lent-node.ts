import { existsSync } from "node:fs";
import { mkdtemp, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { runProgram } from "../../run-program.ts";
import { COPY_NODE, NODE_WRAPPER } from "../borrowed-node.ts";
import { hostPlatform } from "../layout.ts";
import { makeReadable, removeTree, serviceOwner, writeReadable } from "../storage.ts";
import { ask, type Engine } from "./engine.ts";
import { identityOf, userArguments } from "./identity.ts";
import { findImage } from "./image.ts";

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
    await Promise.all([makeReadable(lib), writeReadable(join(draft, "bin/node"), NODE_WRAPPER)]);
    if (ownFits) await runProgram("sh", ["-c", COPY_NODE, "sh", process.execPath, lib]);
    else await copyFromImage(engine, lib);
    await runProgram("chmod", ["-R", "755", draft]);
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
  await ask(engine, ["run", ...options, "--entrypoint=sh", name, "-c", COPY_NODE, "sh", node, "/out"]);
}
