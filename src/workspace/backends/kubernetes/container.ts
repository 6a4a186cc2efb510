import { readFile } from "node:fs/promises";
import { z } from "zod";
import { Failure } from "../../../port/errors.ts";
import { joinPipe } from "../../bridge/pipe.ts";
import type { BridgeOptions } from "../../bridge/protocol.ts";
import type { Limits } from "../../spec.ts";
import type { Container } from "../backend.ts";
import { LENT_NODE } from "../borrowed-node.ts";
import { deathOf } from "../child.ts";
import { bridgeFile, INSIDE, SYSTEM_PATH } from "../layout.ts";
import { MEMORY_EVENTS, outOfMemory } from "../limits.ts";
import { isGone } from "./kubectl.ts";
import type { PodPlan } from "./manifest.ts";
import type { Pod } from "./pod.ts";
import { RUN_BRIDGE } from "./scripts.ts";
import { disruptionOf, hasEnded, ranOutOfMemory } from "./status.ts";
import { Supply } from "./supply.ts";

const POST_MORTEM_MS = 3000;
/** What the kubelet, the runtime and a shell add to an image's environment. */
const NOT_THE_IMAGES = /^(KUBERNETES_.*|HOME|HOSTNAME|PWD|SHLVL)$/;

/** Starts the bridge in a running pod, once `cleared` says that it may. */
export async function openContainer(pod: Pod, plan: PodPlan, cleared: Promise<void>): Promise<Container> {
  const { spec, container, shell, platform, silenceMs } = plan;
  const supply = new Supply(pod, { sharesToolkit: !spec.image });
  const node = spec.image ? LENT_NODE : ["node"];
  const [env] = await Promise.all([
    pod.run(container, [...node, "-p", "JSON.stringify(process.env)"]).then(imageEnvironment),
    readFile(bridgeFile(), "utf8").then((bridge) => supply.publish("bridge.cjs", bridge)),
    cleared,
  ]);
  const options: BridgeOptions = { memoryEvents: MEMORY_EVENTS };
  const bridge = [...node, `${INSIDE.published}/bridge.cjs`, JSON.stringify(options)];
  const client = pod.start(container, ["sh", "-c", RUN_BRIDGE, "sh", ...bridge]);
  let stopReason: Failure | undefined;
  return {
    pipe: joinPipe(client.stdout, client.stdin),
    tag: container,
    platform,
    paths: INSIDE,
    heartbeat: { beatMs: silenceMs / 8, silenceMs },
    env: { SHELL: shell, USER: "agent", ...env, PATH: `${env.PATH ?? SYSTEM_PATH}:${INSIDE.node}/bin` },
    ended: deathOf(client).then(async (death) => {
      const reason = stopReason ?? (await postMortem(pod, spec.limits)) ?? death;
      // If the cluster cannot be reached, the next start or a reaper removes it.
      await pod.remove().catch(() => {});
      return reason;
    }),
    stop(reason): void {
      stopReason ??= reason;
      client.kill("SIGKILL");
    },
    publish: (path, content) => supply.publish(path, content),
    supply: (directory) => supply.install(directory),
  };
}

function imageEnvironment(printed: string): Record<string, string> {
  const all = z.record(z.string(), z.string()).parse(JSON.parse(printed));
  return Object.fromEntries(Object.entries(all).filter(([name]) => !NOT_THE_IMAGES.test(name)));
}

async function postMortem(pod: Pod, limits: Limits | undefined): Promise<Failure | undefined> {
  const status = await pod.statusOnce(hasEnded, POST_MORTEM_MS).catch((error) => (isGone(error) ? "gone" : undefined));
  if (status === "gone") return new Failure("workspace_unavailable", "The cluster removed the workspace's pod.");
  if (!status) return undefined;
  const disruption = disruptionOf(status);
  if (disruption) return new Failure("workspace_unavailable", `The cluster ended the workspace's pod. ${disruption}`);
  return ranOutOfMemory(status) ? outOfMemory(limits) : undefined;
}
