import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { connect } from "../../src/client/index.ts";

const MAIN = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));
export const SERVICE_TOKEN = "a-made-up-token-for-this-test";

/** The built service, in a process of its own that is killed when the test ends. */
export async function spawnService(dataDir: string, ...args: string[]) {
  const child = execa("node", [MAIN, "serve", "--port", "0", "--data", dataDir, ...args], {
    env: { DROVER_TOKEN: SERVICE_TOKEN },
    reject: false,
  });
  const kill = () => child.kill("SIGKILL") && child;
  onTestFinished(async () => void (await kill()));
  const [url] = String(await once(child.stdout, "data")).match(/http:\S+/);
  const drover = connect({ url, token: SERVICE_TOKEN });
  onTestFinished(() => drover.close());
  return { url, drover, kill };
}
