import { createHash, randomUUID } from "node:crypto";
import { z } from "zod";
import { isRunning } from "../child.ts";
import { ask, type Engine } from "./engine.ts";

/** In a container a restarted service has its predecessor's process id, so that alone cannot tell them apart. */
const SERVICE = `${process.pid}.${randomUUID()}`;

const Inspected = z.array(z.object({ Id: z.string(), Config: z.object({ Labels: z.record(z.string(), z.string()) }) }));

export function labelsFor(dataDir: string, workspaceId: string): Record<string, string> {
  return { "drover.data": digestOf(dataDir), "drover.service": SERVICE, "drover.workspace": workspaceId };
}

/** A container ends when its pipe closes. This removes those of a dead service that did not, such as a frozen one. */
export async function reap(engine: Engine, dataDir: string): Promise<void> {
  const listed = await ask(engine, ["ps", "--all", "--quiet", `--filter=label=drover.data=${digestOf(dataDir)}`]);
  for (const id of listed.split("\n").filter(Boolean)) {
    // It may be removing itself just now.
    const [container] = Inspected.parse(JSON.parse(await ask(engine, ["container", "inspect", id]).catch(() => "[]")));
    const service = container?.Config.Labels["drover.service"] ?? SERVICE;
    const pid = Number.parseInt(service, 10);
    if (service !== SERVICE && (pid === process.pid || !isRunning(pid))) await remove(engine, id);
  }
}

/** Podman's `rm --force` first waits ten seconds for a polite exit. Both steps fail for a container that is gone. */
export async function remove(engine: Engine, name: string): Promise<void> {
  await ask(engine, ["kill", name]).catch(() => {});
  await ask(engine, ["rm", "--force", "--volumes", name]).catch(() => {});
}

function digestOf(dataDir: string): string {
  return createHash("sha256").update(dataDir).digest("hex").slice(0, 16);
}
