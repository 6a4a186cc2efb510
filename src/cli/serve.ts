import { join } from "node:path";
import { pino } from "pino";
import { createDrover } from "../create-drover.ts";
import { keptSecret } from "../store/kept-secret.ts";
import { dataDirectory } from "./paths.ts";
import type { Demo } from "./serve-demo.ts";

export interface ServeOptions {
  readonly port: number;
  readonly host: string;
  readonly data?: string;
  readonly demo?: boolean;
  readonly allowUnisolated?: boolean;
}

export async function serve({ port, host, data, demo: wantsDemo, allowUnisolated }: ServeOptions): Promise<void> {
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const dataDir = dataDirectory(data);
  const { DROVER_TOKEN, DROVER_ENCRYPTION_KEY } = process.env;
  const log = pino({ base: null }, process.stderr);
  await using drover = await createDrover({
    dataDir,
    allowUnisolated,
    log,
    encryptionKey: DROVER_ENCRYPTION_KEY?.trim() || undefined,
  });
  await using demo = wantsDemo ? await (await import("./serve-demo.ts")).startDemo(drover) : undefined;

  const tokenFile = DROVER_TOKEN?.trim() ? undefined : join(dataDir, "token");
  const { url } = await drover.listen({
    port,
    host,
    token: tokenFile ? await keptSecret(tokenFile) : String(DROVER_TOKEN),
  });
  process.stdout.write(greeting(url, tokenFile, demo));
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
