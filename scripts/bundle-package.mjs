import { chmod, copyFile, mkdir } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import manifest from "../package.json" with { type: "json" };

const root = fileURLToPath(new URL("..", import.meta.url));

/** Each is so many small files that Node takes longer to find them than to run them. */
const INLINED = ["kysely", "diff"];

export const NODE_BUNDLE = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  conditions: ["drover-source"],
  external: Object.keys(manifest.dependencies).filter((name) => !INLINED.includes(name)),
};

/** Bundling nearly halves the start. The entry points share their chunks, so each class exists once. */
export async function bundlePackage() {
  const entries = Object.values(manifest.exports).flatMap((entry) => entry["drover-source"] ?? []);
  await build({
    ...NODE_BUNDLE,
    entryPoints: [...entries, "src/cli/main.ts"],
    splitting: true,
    outbase: ".",
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
  });
  await chmod(`${root}${manifest.bin.drover}`, 0o755);
  await mkdir(`${root}dist/licenses`);
  for (const name of INLINED) await copyFile(`${root}node_modules/${name}/LICENSE`, `${root}dist/licenses/${name}.txt`);
}
