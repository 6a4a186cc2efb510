import { join } from "node:path";
import { droverOptions, type Flags, loadConfig } from "../config/load.ts";
import { createDrover } from "../create-drover.ts";
import { keptSecret } from "../store/kept-secret.ts";
import type { Demo } from "./serve-demo.ts";
import { serviceLog } from "./service-log.ts";

const DEFAULT_PORT = 7420;

export async function serve(flags: Flags): Promise<void> {
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const config = await loadConfig(flags);
  const options = droverOptions(config);
  await using drover = await createDrover({ ...options, log: serviceLog(config.logLevel) });
  await using demo = config.demo ? await (await import("./serve-demo.ts")).startDemo(drover) : undefined;

  const tokenFile = join(options.dataDir, "token");
  const token = config.token ?? (await keptSecret(tokenFile));
  const { url } = await drover.listen({ port: config.port ?? DEFAULT_PORT, host: config.host, token });
  process.stdout.write(greeting(url, config.token ? undefined : tokenFile, demo));
  await stopped;
  await drover.close();
}

/** It says where the token is and never prints it, because this output often ends up in a log. */
function greeting(url: string, tokenFile: string | undefined, demo: Demo | undefined): string {
  const token = tokenFile ? `$(cat '${tokenFile.replaceAll("'", "'\\''")}')` : "$DROVER_TOKEN";
  const lines = [`Drover is listening on ${url}`, `The API token is in ${tokenFile ?? "DROVER_TOKEN"}`];
  for (const { title, thread } of demo?.threads ?? []) {
    const headers = `-H "Authorization: Bearer ${token}" -H "Accept: text/event-stream"`;
    lines.push("", `Demo: the real ${title} on a scripted model. Stream a turn:`);
    lines.push(`curl -N ${url}/v1/threads/${thread.id}/turns ${headers} -d '{"prompt":"Hello"}'`);
  }
  return `${lines.join("\n")}\n`;
}
