import { expect, test } from "vitest";
import { gitRoute } from "../../../src/workspace/routes/git.ts";
import { startGitServer } from "../fixtures/git-server.ts";
import { NPM, PIP, startRegistry } from "../fixtures/registry.ts";
import { THROUGH_PROXY } from "../suite/network.ts";
import { useService } from "../suite/service.ts";
import { sh, useRig } from "../support.ts";

const TOKEN = "made-up-registry-key";
const rig = useRig({ defaults: { backend: "bubblewrap" } });
const service = useService(rig);
const credential = async () => (await service.http.createCredential({ apiKey: TOKEN })).id;

test("npm and pip install through the egress proxy", async () => {
  const { url, port } = await startRegistry(rig);
  const workspace = await rig.open({ network: [`127.0.0.1:${port}`] });
  const script = `${NPM} install --registry ${url}/npm toy > /dev/null & ${PIP} -i ${url}/pypi/simple toy; wait
    sh node_modules/toy/run; python3 py/toy.py`;
  expect(await sh(workspace, script, THROUGH_PROXY)).toMatchObject({ stdout: "toy\ntoy", stderr: "" });
});

test("npm and pip install from private registries with the network closed, and the token stays outside", async () => {
  const [main, scoped] = [await startRegistry(rig, { token: TOKEN }), await startRegistry(rig, { token: TOKEN })];
  const credentialId = await credential();
  main.url = `http://localhost:${main.port}`;
  const workspace = await service.create({
    trackChanges: false,
    registries: [
      { kind: "npm", url: `${main.url}/npm`, credentialId },
      { kind: "npm", scope: "@acme", url: `${scoped.url}/npm/`, credentialId },
      { kind: "pip", url: `${main.url}/pypi/simple`, credentialId },
    ],
  });
  const project = { dependencies: { locked: "1.0.0" } };
  const locked = { version: "1.0.0", resolved: `${main.url}/npm/locked/-/package.tgz` };
  await workspace.writeFile("package.json", JSON.stringify(project));
  await workspace.writeFile(
    "package-lock.json",
    JSON.stringify({ lockfileVersion: 3, packages: { "": project, "node_modules/locked": locked } }),
  );

  const script = `${NPM} install toy @acme/tool > /dev/null & ${PIP} toy; wait
    for name in locked toy @acme/tool; do sh node_modules/$name/run; done; python3 py/toy.py`;
  expect(await workspace.exec(script)).toMatchObject({ stdout: "locked\ntoy\n@acme/tool\ntoy\n", stderr: "" });
  expect(scoped.requests).toEqual(["/npm/@acme/tool", "/npm/@acme/tool/-/package.tgz"]);
  expect(await workspace.readText("package-lock.json")).not.toContain("127.0.0.1");
  const search = `env | grep -c ${TOKEN}; grep -rl ${TOKEN} . /home /tmp /opt/drover/published`;
  expect((await workspace.exec(search)).stdout).toBe("0\n");
});

test("a registry's route only reads its own paths, and takes the token nowhere else", async () => {
  const elsewhere = await startRegistry(rig);
  const redirects = { "/repo/near": "/files/a", "/repo/far": `${elsewhere.url}/a` };
  const { url, requests } = await startRegistry(rig, {
    intercept({ url: path, headers }, response) {
      if (redirects[path]) response.writeHead(302, { location: redirects[path] }).end();
      else response.end(headers.authorization ? "with" : "without");
      return true;
    },
  });
  const workspace = await service.create({
    registries: [{ kind: "http", env: "REPO", url: `${url}/repo`, credentialId: await credential() }],
  });
  const curl = async (args) => (await workspace.exec(`curl -s --path-as-is -w ' %{http_code}' ${args}`)).stdout;
  expect([await curl("$REPO/a"), await curl("$REPO/near")]).toEqual(["with 200", "without 200"]);
  for (const args of ["$REPO/far", "-X PUT $REPO/a", "$REPO/../admin", "$REPO/..%2fadmin", "$REPO-other/a"]) {
    expect([args, await curl(args)]).toEqual([args, expect.stringMatching(/ 403$/)]);
  }
  expect([requests, elsewhere.requests]).toEqual([["/repo/a", "/repo/near", "/files/a", "/repo/far"], []]);
});

test("an npm registry's route is not asked for the account's secrets", async () => {
  const { url, requests } = await startRegistry(rig, { intercept: (_request, response) => response.end("ok") });
  const workspace = await service.create({
    trackChanges: false,
    registries: [{ kind: "npm", url: `${url}/npm`, credentialId: await credential() }],
  });
  const paths = "auth/acme /Auth/acme/ %61uth%2facme -/npm/v1/tokens auth auth/-/auth-1.0.0.tgz";
  await workspace.exec(`for path in ${paths}; do curl -s "$npm_config_registry$path"; done`);
  expect(requests).toEqual(["/npm/auth", "/npm/auth/-/auth-1.0.0.tgz"]);
});

test("a source's ref may be a tag, a commit or any other ref", async () => {
  const { url: git, git: onServer } = await startGitServer(rig);
  const cases = [
    [{ depth: 1 }, "2\n1\n"],
    [{ ref: "v1", depth: 1 }, "1\n1\n"],
    [{ ref: onServer("rev-parse topic") }, "topic\n2\n"],
    [{ ref: "refs/pull/1/head", depth: 1 }, "topic\n1\n"],
  ];
  for (const [fields, expected] of cases) {
    const workspace = await service.create({ source: { git, ...fields }, trackChanges: false });
    expect((await workspace.exec("cat file; git rev-list --count HEAD")).stdout).toBe(expected);
  }
  await expect(service.create({ source: { git, ref: "absent" } })).rejects.toThrow("absent");
  for (const source of [{ git: git.replace("//", "//user:token@") }, { git: "ext::sh" }, { git, ref: "--help" }]) {
    await expect(service.create({ source })).rejects.toMatchObject({ code: "invalid_request" });
  }
});

test("the route of a caller's push takes that one commit to that one branch", async () => {
  const server = await startGitServer(rig);
  const workspace = await rig.open({ source: { git: server.url } });
  const pinned = { ref: "refs/heads/new", commit: server.git("rev-parse main") };
  using route = workspace.serve(gitRoute({ git: server.url }, pinned, async () => ""));
  await sh(workspace, `git clone -q ${server.url} .`);
  const push = async (refspecs) => (await sh(workspace, `git push -q ${route.url} ${refspecs}`)).code === 0;
  for (const refspecs of ["main:other", "origin/topic:refs/heads/new", ":topic", "main:new main:other"]) {
    expect([refspecs, await push(refspecs)]).toEqual([refspecs, false]);
  }
  expect(await push("main:new")).toBe(true);
  expect(server.git("branch --format='%(refname:short)'")).toBe("main\nnew\ntopic");
});
