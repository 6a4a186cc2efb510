import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startPostgres } from "../support/postgres-server.ts";
import { cutPodsOff, kubectl, kubernetes, useCluster } from "./support.ts";

const TOKEN = "a-token-for-the-deployment-test";
const SLOWLY = { timeout: 120_000, interval: 500 };

useCluster();

const inService = (command, input?) => kubectl(`--namespace=drover ${command}`, input);

/** A PostgreSQL at the node's address. */
async function database() {
  const postgres = await startPostgres();
  const url = new URL(postgres.url);
  const port = Number(url.port);
  const relay = createServer((socket) => pipeline(socket, dial(port, "127.0.0.1"), socket, () => {}));
  await once(relay.listen(port, kubernetes.serviceAddress), "listening");
  onTestFinished(async () => {
    inService("delete deployment drover");
    relay.close();
    await postgres.close();
  });
  url.hostname = kubernetes.serviceAddress;
  return url.href;
}

/** Starts the deployment anew with these options, and returns a client of each replica. */
async function deploy(replicas: number, options: object) {
  const pods = () => JSON.parse(inService("get pods -o json")).items;
  inService("scale deployment/drover --replicas=0");
  await expect.poll(pods, SLOWLY).toEqual([]);
  const data = { "drover.json": JSON.stringify({ kubernetes: { image: kubernetes.image, ...options } }) };
  const name = inService("get deployment drover -o jsonpath={..configMap.name}");
  inService("replace -f -", { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
  inService(`scale deployment/drover --replicas=${replicas}`);
  const ready = () => pods().filter(({ status }) => status.containerStatuses?.[0].ready);
  await expect.poll(() => ready().length, SLOWLY).toBe(replicas);
  return ready().map(({ status }) => connect({ url: `http://${status.podIP}:7420`, token: TOKEN }));
}

test("the manifests run replicas that check the network, and that share a workspace", async () => {
  cutPodsOff(false);
  onTestFinished(() => cutPodsOff(true));
  const stringData = { DROVER_DATABASE: await database(), DROVER_TOKEN: TOKEN, DROVER_ENCRYPTION_KEY: "k".repeat(64) };
  inService("create -f -", { apiVersion: "v1", kind: "Secret", metadata: { name: "drover" }, stringData });
  inService(`set image deployment/drover drover=${process.env.SERVICE_IMAGE}`);

  const [careful] = await deploy(1, {});
  const workspace = await careful.createWorkspace({});
  await expect(workspace.exec("true")).rejects.toThrow("does not enforce its network policy");

  const outputs = [];
  for (const replica of await deploy(3, { acceptOpenNetwork: true })) {
    outputs.push((await (await replica.getWorkspace(workspace.id)).exec("echo >> /tmp/n; wc -l < /tmp/n")).stdout);
  }
  // Only one pod's /tmp can count to three.
  expect(outputs).toEqual(["1\n", "2\n", "3\n"]);
  expect(inService("exec deploy/drover -- drover doctor")).toMatch(/^ok +workspace +starts on kubernetes$/m);
}, 400_000);
