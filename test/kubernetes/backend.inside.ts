import { spawn } from "node:child_process";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { scripting } from "../../drivers/codex/scripting.ts";
import { silentLogger as log } from "../../src/port/log.ts";
import { demoScript } from "../../src/testing/demo.ts";
import { startScriptedModel } from "../../src/testing/model/server.ts";
import { Kubectl } from "../../src/workspace/backends/kubernetes/kubectl.ts";
import { nameOf } from "../../src/workspace/backends/kubernetes/manifest.ts";
import { KubernetesOptions } from "../../src/workspace/backends/kubernetes/options.ts";
import { reap } from "../../src/workspace/backends/kubernetes/reap.ts";
import { WorkspaceManager } from "../../src/workspace/manager.ts";
import { startDrover } from "../support/drover.ts";
import { bundleService } from "../workspace/fixtures/bundle.ts";
import { dependencyOn, toyDependency } from "../workspace/fixtures/packages.ts";
import { SOON, sh, sleeper, useRig } from "../workspace/support.ts";
import { cutPodsOff, kubectl, kubernetes, ON_CLUSTER, useCluster } from "./support.ts";

useCluster();
const rig = useRig({ defaults: ON_CLUSTER, kubernetes });
let count = 0;

/** Another replica, which shares no files with the rig's. */
function replica(changes = {}) {
  const dataDir = join(rig.base, `replica-${++count}`);
  const manager = new WorkspaceManager({ ...rig, dataDir, log, kubernetes: { ...kubernetes, ...changes } });
  onTestFinished(() => manager.close());
  return manager;
}

const open = async (manager, id = `own-${++count}`) => manager.open(id, await manager.resolve({}));
const exists = (id, kinds = "pod") => kubectl(`get ${kinds} ${nameOf(id)} --ignore-not-found -o name`) !== "";
const podOf = (id) => JSON.parse(kubectl(`get pod ${nameOf(id)} -o json`));

test("a real Codex runs a turn, and goes on in a new pod after a restart of the service", async () => {
  const model = await startScriptedModel({ script: demoScript(scripting), routes: scripting.routes });
  onTestFinished(() => model.close());
  const first = await startDrover({ kubernetes });
  const agent = await first.createAgent({ ...scripting.agent(model.url), apiKey: "k", approvals: "allow" });
  const thread = await agent.createThread();
  expect(await (await thread.prompt("Remember the word walnut")).result()).toMatchObject({ status: "completed" });
  await first.close();
  expect(exists(agent.workspaceId)).toBe(false);

  const second = await startDrover({ kubernetes, dataDir: first.dataDir });
  const again = await (await second.getThread(thread.id)).prompt("Once more");
  expect(await again.result()).toMatchObject({ status: "completed" });
  expect(JSON.stringify(model.requests.at(-1))).toContain("walnut");
  const workspace = await second.getWorkspace(agent.workspaceId);
  expect((await workspace.readText("DROVER_DEMO.md")).match(/A demo turn ran/g)).toHaveLength(2);
  await workspace.delete();
  expect(exists(agent.workspaceId, "pod,persistentvolumeclaim")).toBe(false);
}, 240_000);

describe("a pod", () => {
  test("has limits, no token and no variable of the cluster's, and runs a user's image on a lent Node", async () => {
    const workspace = await rig.open({ image: kubernetes.image, limits: { memoryMb: 300 } });
    expect(podOf(workspace.id).spec.containers[1].resources.limits).toEqual({ cpu: "2", memory: "300Mi" });
    const script = "id -u; ls /var/run/secrets; env | grep KUBERNETES; /opt/drover/node/bin/node -p 1+1";
    expect((await sh(workspace, script)).stdout).toBe("1000\n2");

    const dependency = toyDependency(rig.base, "toy");
    await rig.installer.install(dependency).done;
    const { path } = await workspace.launchers.resolve(dependency);
    expect(await sh(workspace, `${path}; touch ${path}`)).toMatchObject({ stdout: "toy", code: 1 });
    await rig.manager.destroy(workspace.id, workspace.spec);
  });

  test("uses the image's copy of a CLI, whether or not the service has it too", async () => {
    const dependency = dependencyOn("packed", process.env.PACKED_CLI, "run");
    const workspace = await rig.open();
    const launch = async () => {
      const { path, source } = await workspace.launchers.resolve(dependency);
      return [source, (await sh(workspace, `${path}; realpath ${path}`)).stdout];
    };
    const fromImage = expect.stringMatching(/^packed\n\/opt\/drover\/toolkit\//);
    expect(await launch()).toEqual(["toolkit", fromImage]);
    await rig.installer.install(dependency).done;
    expect(await launch()).toEqual(["managed", fromImage]);
  });

  test("is refused what it cannot have", async () => {
    for (const spec of [{ directory: rig.directory() }, { limits: { processes: 64 } }]) {
      await expect(rig.open(spec)).rejects.toMatchObject({ code: "unsupported" });
    }
  });

  test.each([
    [{ requests: { memoryMb: 64, cpus: 900 }, limits: { memoryMb: 64, cpus: 900 } }, /scheduled: .*Insufficient cpu/],
    [{ storageClass: "missing" }, /scheduled: .*unbound immediate PersistentVolumeClaims/],
    [{ runtimeClass: "missing" }, /RuntimeClass "missing" not found/],
  ])("that cannot be scheduled says why, and is not left behind: %j", async (changes, reason) => {
    const id = `unscheduled-${++count}`;
    await expect(open(replica({ ...changes, startSeconds: 3 }), id)).rejects.toThrow(reason);
    expect(exists(id)).toBe(false);
  });

  test("that cannot be pulled says so at once", async () => {
    const registry = await rig.listen((_request, response) => response.writeHead(404).end());
    const image = `127.0.0.1:${registry.port}/missing:1`;
    await expect(rig.open({ image })).rejects.toThrow(`Cannot pull the image ${image}`);
  });

  test("that the cluster evicts says so", async () => {
    const workspace = await rig.open();
    const name = nameOf(workspace.id);
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
    kubectl(`create --raw /api/v1/namespaces/drover-workspaces/pods/${name}/eviction -f -`, eviction);
    expect((await workspace.ended).message).toMatch(/The cluster (ended|removed) the workspace's pod/);
  });
});

describe("among replicas", () => {
  async function serviceRunning(script, changes = {}) {
    const options = { kubernetes: { ...kubernetes, ...changes } };
    const job = { ...rig.job, options, id: `other-${++count}`, script };
    const service = spawn(process.execPath, [await bundleService(rig.base), JSON.stringify(job)]);
    onTestFinished(() => void service.kill("SIGKILL"));
    return { service, id: job.id };
  }

  test("a new owner ends a frozen one's processes first, and the old one cannot touch the new pod", async () => {
    const left = sleeper();
    const { service, id } = await serviceRunning(`echo kept > file; ${left.command}`);
    await expect.poll(left.count, SOON).toBe(1);
    service.kill("SIGSTOP");
    const workspace = await open(replica(), id);
    expect(left.count()).toBe(0);

    service.kill("SIGCONT");
    await expect.poll(() => service.exitCode, SOON).toBe(0);
    expect(podOf(id).metadata.deletionTimestamp).toBeUndefined();
    expect((await sh(workspace, "cat file")).stdout).toBe("kept");
  });

  test("a dead replica's pod is reaped and its claim is kept, and a live replica's pod is spared", async () => {
    const left = sleeper();
    const [{ service, id }, live] = await Promise.all([serviceRunning(left.command), rig.open()]);
    await expect.poll(left.count, SOON).toBe(1);
    service.kill("SIGKILL");
    await expect.poll(() => podOf(id).status.containerStatuses[0].state.terminated, SOON).toBeDefined();
    await open(replica());
    await expect.poll(() => exists(id), SOON).toBe(false);
    expect(exists(id, "persistentvolumeclaim")).toBe(true);
    expect((await sh(live, "echo alive")).stdout).toBe("alive");
  });

  test("a silent replica's processes end, while those of one that is only idle go on", async () => {
    const [silent, idle] = [sleeper(), sleeper()];
    await serviceRunning(idle.command, { orphanSeconds: 6 });
    await expect.poll(idle.count, SOON).toBe(1);
    const { service } = await serviceRunning(silent.command, { orphanSeconds: 6 });
    await expect.poll(silent.count, SOON).toBe(1);
    service.kill("SIGSTOP");
    await expect.poll(silent.count, SOON).toBe(0);
    expect(idle.count()).toBe(1);
  });

  test("a pod that waits for a node is reaped only once no replica can be waiting for it", async () => {
    const [manager, id] = [replica({ nodeSelector: { pool: "none" } }), "waiting"];
    const opening = open(manager, id).catch((error) => error);
    await expect.poll(() => exists(id), SOON).toBe(true);
    const client = await Kubectl.find(KubernetesOptions.parse(kubernetes));
    await reap(client);
    expect(exists(id)).toBe(true);
    await reap(client, Date.now() + 2 * 3_600_000);
    expect(exists(id)).toBe(false);
    await manager.close();
    expect(await opening).toBeInstanceOf(Error);
  });
});

describe("a closed network", () => {
  test("that is not enforced stops a workspace from starting, unless the operator accepts that", async () => {
    cutPodsOff(false);
    onTestFinished(() => cutPodsOff(true));
    await expect(open(replica(), "open")).rejects.toThrow(/does not enforce its network policy.*acceptOpenNetwork/);
    expect(exists("open")).toBe(false);
    expect((await sh(await open(replica({ acceptOpenNetwork: true }), "open"), "true")).code).toBe(0);
  });

  test("that cannot be checked, or whose policy lets anything out, does so too", async () => {
    await expect(open(replica({ serviceAddress: undefined }))).rejects.toThrow("set kubernetes.serviceAddress");
    await expect(open(replica({ serviceAddress: "127.0.0.1" }))).rejects.toThrow("No pod could reach");
    kubectl('patch networkpolicy drover-workspaces --type=merge --patch={"spec":{"egress":[{}]}}');
    onTestFinished(() => void kubectl("replace -f docker/kubernetes/workspaces.yaml --namespace="));
    await expect(open(replica())).rejects.toThrow("is missing or changed");
  });
});

test("the service's account may do nothing but run workspaces", () => {
  const may = (what) => {
    try {
      return kubectl(`auth can-i --context=service ${what}`) === "yes";
    } catch {
      return false;
    }
  };
  const asked = [
    ...["create pods", "get secrets", "patch pods", "delete networkpolicies", "create networkpolicies", "list nodes"],
    ...["create pods", "get secrets", "create pods --subresource=exec"].map((what) => `${what} --namespace=drover`),
  ];
  expect(asked.filter(may)).toEqual(["create pods"]);
});
