import { rm } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { bundleBridge } from "./bundle-bridge.mjs";
import { bundleConsole } from "./bundle-console.mjs";
import { bundlePackage } from "./bundle-package.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));

await rm(`${root}dist`, { recursive: true, force: true });
await Promise.all([bundlePackage(), bundleBridge(), bundleConsole(), declareTypes()]);

function declareTypes() {
  return execa("tsc", ["--noCheck", "--emitDeclarationOnly"], { cwd: root, preferLocal: true, stdio: "inherit" });
}
