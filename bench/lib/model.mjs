import { fork } from "node:child_process";
import { once } from "node:events";

/** The scripted model, in a process of its own, with a URL for each runtime. */
export async function startModel() {
  const child = fork(new URL("model-process.mjs", import.meta.url));
  const [urls] = await once(child, "message");
  child.unref();
  child.channel.unref();
  return { urls };
}
