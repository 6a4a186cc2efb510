import { join } from "node:path";
import { droverOptions, type Flags, loadConfig } from "../config/load.ts";
import { createDrover } from "../create-drover.ts";
import { keptSecret } from "../store/kept-secret.ts";
import type { Demo } from "./serve-demo.ts";
import { serviceLog } from "./service-log.ts";

const DEFAULT_PORT = 7420;
/** Kubernetes waits 30 s before it kills. */
const DEFAULT_DRAIN_SECONDS = 25;

export async function serve(flags: Flags): Promise<void> {
  const stopped = nextSignal();
  const config = await loadConfig(flags);
  const options = droverOptions(config);
  const { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT } = process.env;
  const isTraced = OTEL_EXPORTER_OTLP_ENDPOINT || OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
  await using _spans = isTraced ? (await import("../telemetry/export-spans.ts")).exportSpans() : undefined;
  await using drover = await createDrover({ ...options, log: serviceLog(config.logLevel) });
  await using demo = config.demo ? await (await import("./serve-demo.ts")).startDemo(drover) : undefined;

  const { port = DEFAULT_PORT, host, requestsPerSecond, corsOrigins, drainSeconds = DEFAULT_DRAIN_SECONDS } = config;
  const tokenFile = join(options.dataDir, "token");
  const token = config.token ?? (await keptSecret(tokenFile));
  const { url } = await drover.listen({ port, host, token, requestsPerSecond, corsOrigins });
  process.stdout.write(greeting(url, config.token ? undefined : tokenFile, demo));
  // A terminal has a person at it. Anything else may be a log, where the token must not go.
  process.stdout.write(`\nThe console: ${url}/${process.stdout.isTTY ? `#token=${encodeURIComponent(token)}` : ""}\n`);
  // Ctrl-C does not wait for running turns, and nor does a second signal.
  if ((await stopped) === "SIGTERM")
    await Promise.race([drover.drain({ timeoutMs: drainSeconds * 1000 }), nextSignal()]);
  await drover.close();
}

function nextSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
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
