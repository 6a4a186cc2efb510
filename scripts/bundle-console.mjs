import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));

/** Builds the console into `dist/console`, with every library in it. */
export async function bundleConsole() {
  await build({
    absWorkingDir: root,
    entryPoints: ["index.html", "main.tsx", "styles.css", "icon.svg"].map((name) => `src/console/${name}`),
    outdir: "dist/console",
    loader: { ".html": "copy", ".svg": "copy" },
    conditions: ["drover-source"],
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    logLevel: "error",
  });
}
