/** Brings a clone up to date: packages, then the build. It uses only Node, because it runs before any package is there. */

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const [major, minor] = process.versions.node.split(".").map(Number);

if (major < 20 || (major === 20 && minor < 19))
  fail(`Drover needs Node 20.19 or later, and this is ${process.version}.`);
if (isStale("node_modules/.package-lock.json", ["package-lock.json"])) {
  console.error("Installing packages. Where no prebuilt SQLite can be fetched, it is compiled, which takes a minute.");
  run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"]);
}
if (isStale("dist/src/cli/main.js", ["src", "drivers", "scripts", "schema/pins.json", "package.json"])) {
  run(process.execPath, ["scripts/build.mjs"]);
}

function isStale(product, sources) {
  return !existsSync(join(root, product)) || sources.some((source) => changedAt(source) > changedAt(product));
}

function changedAt(path) {
  const stats = statSync(join(root, path));
  const children = stats.isDirectory() ? readdirSync(join(root, path)) : [];
  return Math.max(stats.mtimeMs, ...children.map((name) => changedAt(join(path, name))));
}

function run(command, args) {
  const { status } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) fail(`"${command} ${args.join(" ")}" failed.`);
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
