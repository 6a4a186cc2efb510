import { chmod, rm } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { bundleBridge } from "./bundle-bridge.mjs";
import { bundleConsole } from "./bundle-console.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));

await rm(`${root}dist`, { recursive: true, force: true });
await Promise.all([compile(), bundleBridge(), bundleConsole()]);

async function compile() {
  await execa("tsc", ["--noCheck"], { cwd: root, preferLocal: true, stdio: "inherit" });
  await chmod(`${root}dist/src/cli/main.js`, 0o755);
}
