import { createHash, randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { z } from "zod";
import type { ContainerPlan } from "../backend.ts";
import { isRunning } from "../child.ts";
import { ask, type Engine } from "./engine.ts";

/** In a container a restarted service has its predecessor's process id, so that alone cannot tell them apart. */
const SERVICE = `${process.pid}.${randomUUID()}`;

const Inspected = z.array(z.object({ Id: z.string(), Config: z.object({ Labels: z.record(z.string(), z.string()) }) }));

type Subject = Pick<ContainerPlan, "id" | "dataDir">;
type Label = "drover.data" | "drover.host" | "drover.service" | "drover.workspace";

export function labelsFor({ id, dataDir }: Subject): Record<Label, string> {
  const data = createHash("sha256").update(dataDir).digest("hex").slice(0, 16);
  return { "drover.data": data, "drover.host": hostname(), "drover.service": SERVICE, "drover.workspace": id };
}

/**
 * A container ends when its pipe closes. This removes those of a dead service that did not, such as a frozen one.
 * It leaves those of a service under another host name, as in a container of its own, whose process it cannot see.
 */
export async function reap(engine: Engine, subject: Subject): Promise<void> {
  for (const id of await list(engine, subject, "drover.host")) {
    // It may be removing itself just now.
    const [container] = Inspected.parse(JSON.parse(await ask(engine, ["container", "inspect", id]).catch(() => "[]")));
    const service = container?.Config.Labels["drover.service"] ?? SERVICE;
    const pid = Number.parseInt(service, 10);
    if (service !== SERVICE && (pid === process.pid || !isRunning(pid))) await remove(engine, id);
  }
}

/** Ends the workspace's container, whichever service started it. */
export async function takeOver(engine: Engine, subject: Subject): Promise<void> {
  for (const id of await list(engine, subject, "drover.workspace")) await remove(engine, id);
}

/** Podman's `rm --force` first waits ten seconds for a polite exit. Both steps fail for a container that is gone. */
export async function remove(engine: Engine, name: string): Promise<void> {
  await ask(engine, ["kill", name]).catch(() => {});
  await ask(engine, ["rm", "--force", "--volumes", name]).catch(() => {});
}

async function list(engine: Engine, subject: Subject, alike: Label): Promise<string[]> {
  const labels = labelsFor(subject);
  const filters = (["drover.data", alike] as const).map((label) => `--filter=label=${label}=${labels[label]}`);
  return (await ask(engine, ["ps", "--all", "--quiet", ...filters])).split("\n").filter(Boolean);
}
