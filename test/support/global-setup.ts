import { bundleBridge } from "../../scripts/bundle-bridge.mjs";
import { installBubblewrap } from "../../src/workspace/backends/index.ts";

export default async function setup() {
  await Promise.all([bundleBridge(), installBubblewrap()]);
}
