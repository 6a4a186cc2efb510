import { readdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));

/** Builds the console into `dist/console`, with every library in it. */
export async function bundleConsole() {
  const { metafile } = await build({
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
    metafile: true,
  });
  await writeFile(`${root}dist/console/LICENSES.txt`, await licencesOf(Object.keys(metafile.inputs)));
}

/** The libraries' licences ask that their notices go along with every copy. */
async function licencesOf(inputs) {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...packages].sort().map(async (path) => {
    const directory = resolve(root, path);
    const { name, version, license } = JSON.parse(await readFile(join(directory, "package.json"), "utf8"));
    const file = (await readdir(directory)).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? await readFile(join(directory, file), "utf8") : ""}`;
  });
  return (await Promise.all(notices)).join("\n\n");
}
