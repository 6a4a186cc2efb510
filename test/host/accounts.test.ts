import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { deferred } from "../../src/port/deferred.ts";
import { startScriptedIssuer } from "../../src/testing/index.ts";
import { startDrover } from "../support/drover.ts";
import { createPuppet } from "../support/puppet.ts";

/** Prints the status that the workspace's proxy gives a tunnel to each host. */
const TUNNELS = `
  const { hostname, port, username, password } = new URL(process.env.https_proxy);
  const headers = { "proxy-authorization": "Basic " + btoa(username + ":" + password) };
  (async () => {
    for (const host of process.argv.slice(1)) {
      const request = http.request({ hostname, port, headers, method: "CONNECT", path: host + ":443" }).end();
      const [reply, socket] = await events.once(request, "connect");
      console.log(reply.statusCode);
      socket.destroy();
    }
  })()`;

async function start(login, options = {}) {
  const puppet = createPuppet({ login: { hosts: () => ["vendor.test"], files: () => ["token"], ...login } });
  return { puppet, drover: await startDrover({ drivers: [puppet.driver], ...options }) };
}

const pendingForEver = { start: async () => ({ done: deferred().promise }), token: async () => ({ accessToken: "a" }) };

test("a sign-in's workspace reaches its vendor's hosts and no other", async () => {
  // Both names lead to the scripted issuer, which forwards nothing.
  const hosts = ["vendor.test", "other.test"];
  await using issuer = await startScriptedIssuer({ hosts, routes: {} });
  using _ = issuer.intercept();
  const { drover } = await start({
    ...pendingForEver,
    async start({ workspace }) {
      const { stdout } = await workspace.spawn({ command: "node", args: ["-e", TUNNELS, ...hosts] });
      return { userCode: await text(stdout), done: deferred().promise };
    },
  });
  expect((await drover.createCredential({ runtime: "puppet" })).login.userCode).toBe("200\n403\n");
});

test("a sign-in that cannot begin leaves no credential", async () => {
  const { drover } = await start({ ...pendingForEver, start: () => Promise.reject(new Error("The vendor is away.")) });
  await expect(drover.createCredential({ runtime: "puppet" })).rejects.toThrow("The vendor is away.");
  expect((await drover.listCredentials()).items).toEqual([]);
});

test("a pending sign-in ends with the service, and one that was never begun is unknown", async () => {
  const { drover } = await start(pendingForEver);
  const { id } = await drover.createCredential({ runtime: "puppet" });
  const byToken = await drover.createCredential({ runtime: "puppet", token: "made-up" });
  expect(await byToken.awaitLogin()).toEqual({ status: "unknown" });
  await drover.close();
  const again = await start(pendingForEver, { dataDir: drover.dataDir });
  expect(await again.drover.call("getLogin", { id })).toMatchObject({ status: "error" });
});

test("a login that agents could read needs an opt-in, and leaves their homes at sign-out", async () => {
  const { drover, puppet } = await start({
    start: async ({ workspace, home }) => ({ done: workspace.files.write(`${home}/token`, "made-up") }),
  });
  await expect(drover.createCredential({ runtime: "puppet" })).rejects.toThrow("exposeToAgents");
  const credential = await drover.createCredential({ runtime: "puppet", exposeToAgents: true });
  expect(await credential.awaitLogin()).toEqual({ status: "success" });

  const agent = await drover.createAgent({ runtime: "puppet", credentialId: credential.id });
  const turn = await (await agent.createThread()).prompt("go");
  const { thread, end } = await puppet.next();
  const read = () => thread.agent.workspace.files.read(`${thread.agent.home}/token`).then(text);
  expect(await read()).toBe("made-up");
  end();
  await turn.result();
  await credential.signOut();
  await expect(read()).rejects.toMatchObject({ code: "not_found" });
});
