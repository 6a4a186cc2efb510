import { chmod, rename } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));

/** One file, because a container sees none of our packages. It is renamed into place: a workspace may be starting. */
export async function bundleBridge() {
  const draft = `${root}dist/bridge.${process.pid}.cjs`;
  await build({
    absWorkingDir: root,
    entryPoints: ["src/workspace/bridge/main.ts"],
    outfile: draft,
    bundle: true,
    platform: "node",
    target: "node20",
    supported: { "dynamic-import": false },
  });
  await chmod(draft, 0o644);
  await rename(draft, `${root}dist/bridge.cjs`);
}
