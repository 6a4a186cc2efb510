import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { z } from "zod";
import { Failure, messageOf } from "../../../port/errors.ts";
import type { Kubectl } from "./kubectl.ts";
import { SUPPLY, WORKSPACE_LABEL } from "./manifest.ts";
import type { KubernetesSettings } from "./options.ts";
import type { Pod } from "./pod.ts";

const POLICY = "drover-workspaces";
const OPT_OUT = "To run workspaces on an open network, set kubernetes.acceptOpenNetwork.";
/** From a pod, these addresses are the pod's own, and a probe of them would pass on any network. */
const MEANS_THE_CALLER = /^((::ffff:)?127\.|0\.0\.0\.0$|::1?$)/;

const DeniesAll = z.object({
  podSelector: z.strictObject({
    matchExpressions: z.tuple([z.object({ key: z.literal(WORKSPACE_LABEL), operator: z.literal("Exists") })]),
  }),
  policyTypes: z.array(z.string()).refine((types) => types.includes("Ingress") && types.includes("Egress")),
  ingress: z.tuple([]).optional(),
  egress: z.tuple([]).optional(),
});

/** Some network plugins apply a policy just after the pod starts, so it tries for five seconds. */
const PROBE = `const [host, port] = process.argv.slice(1);
const end = (verdict) => process.stdout.write(verdict, () => process.exit());
(function attempt(left) {
  const socket = net.connect({ host, port, timeout: 1200 }, () => {
    socket.destroy();
    left ? setTimeout(attempt, 250, left - 1) : end("open");
  });
  for (const event of ["error", "timeout"]) socket.on(event, () => end("closed"));
})(20);`;

/**
 * A cluster accepts a network policy whether or not it enforces any. So the policy must exist, and the pod must fail
 * to reach a port that the service opens for the purpose. Neither alone would do: another policy may guard that port.
 */
export async function requireClosedNetwork(kubectl: Kubectl, pod: Pod, settings: KubernetesSettings): Promise<void> {
  const address = probeAddress(settings);
  if (address === undefined) return;
  const [, verdict] = await Promise.all([requirePolicy(kubectl), probe(pod, address)]);
  if (verdict === "closed") return;
  throw refusal(`The workspace's pod can reach ${address}, so this cluster does not enforce its network policy.`);
}

/** Undefined where the operator accepts an open network. */
export function probeAddress({ acceptOpenNetwork, serviceAddress }: KubernetesSettings): string | undefined {
  if (acceptOpenNetwork) return undefined;
  if (serviceAddress) return serviceAddress;
  throw refusal(
    "To check that pods are cut off, set kubernetes.serviceAddress to the service's address in the cluster.",
  );
}

export async function requirePolicy(kubectl: Kubectl): Promise<void> {
  const spec = await kubectl.run(["get", "networkpolicy", POLICY, "--ignore-not-found", "--output=jsonpath={.spec}"]);
  if (spec && DeniesAll.safeParse(JSON.parse(spec)).success) return;
  throw refusal(`The network policy ${POLICY} is missing or changed. Apply docker/kubernetes/workspaces.yaml.`);
}

async function probe(pod: Pod, host: string): Promise<string> {
  const server = createServer((socket) => socket.on("error", () => {}).destroySoon());
  await once(server.listen(0, host), "listening").catch((cause) => {
    throw refusal(`kubernetes.serviceAddress is not this service's: ${messageOf(cause)}.`);
  });
  try {
    const { address, port } = server.address() as AddressInfo;
    if (MEANS_THE_CALLER.test(address)) throw refusal(`No pod could reach kubernetes.serviceAddress ${address}.`);
    return await pod.run(SUPPLY, ["node", "-e", PROBE, address, `${port}`]);
  } finally {
    server.close();
  }
}

function refusal(reason: string): Failure {
  return new Failure("workspace_unavailable", `${reason} ${OPT_OUT}`);
}
