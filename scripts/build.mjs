import { chmod, rm } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { execa } from "execa";

const root = fileURLToPath(new URL("..", import.meta.url));

await rm(`${root}dist`, { recursive: true, force: true });
await Promise.all([compile(), bundleBridge()]);

async function compile() {
  await execa("tsc", ["--noCheck"], { cwd: root, preferLocal: true, stdio: "inherit" });
  await chmod(`${root}dist/src/cli/main.js`, 0o755);
}

/** One file, because a container sees none of our packages. */
async function bundleBridge() {
  await build({
    absWorkingDir: root,
    entryPoints: ["src/workspace/bridge/main.ts"],
    outfile: "dist/bridge.cjs",
    bundle: true,
    platform: "node",
    target: "node20",
  });
}
