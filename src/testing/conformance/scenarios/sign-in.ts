import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import type { Agent } from "../../../api/types.ts";
import { assertFields, assertLacks } from "../checks.ts";
import { gate } from "../play.ts";
import type { Scenario } from "../scenario.ts";
import { type Vendor, withVendor } from "../vendor.ts";

const DUMP = 'env; cat /proc/[0-9]*/environ; find "$HOME" /tmp -type f -size -1000k -exec cat {} +';

export const signIn: Scenario[] = [
  withVendor("a sign-in is shared by agents, and none of them can find its tokens", async (vendor, stage) => {
    const credential = await vendor.signIn();
    for (const agent of [await vendor.agent(credential), await vendor.agent(credential)]) {
      assertFields(await vendor.turn(agent), { status: "completed" });
    }
    const agent = await vendor.agent(credential);
    // The brackets keep the search from finding its own command line.
    const traces = vendor.issuer.grants.issued
      .map((token) => `-e '${token.slice(-24, -1)}[${token.at(-1)}]'`)
      .join(" ");
    const search = stage.calls.exec(`echo "found:$( (${DUMP}) 2>/dev/null | grep -a -c ${traces})."`);
    vendor.script = ({ toolResults: [result] }) => (result ? { text: result } : { toolCalls: [search] });
    const record = await vendor.turn(agent);
    assert.match(record.text, /found:0\./);
    for (const token of vendor.issuer.grants.issued)
      assertLacks([record, await stage.drover.listCredentials(), await stage.storedText()], token);
    if (stage.has("account"))
      assertFields(await credential.account(), { signedIn: true, email: vendor.issuer.grants.email });
    if (stage.has("quota"))
      assert.equal((await credential.quota()).windows[0]?.usedPercent, vendor.issuer.grants.usedPercent);
  }),

  withVendor(
    "turns that meet an expired token at once spend one refresh token, until the vendor ends it",
    async (vendor) => {
      const credential = await vendor.signIn();
      const { grants } = vendor.issuer;
      const agents = [await vendor.agent(credential), await vendor.agent(credential)];
      const before = grants.refreshes;
      for (const round of [1, 2]) {
        grants.expire();
        const records = await Promise.all([...agents, ...agents].map((agent) => vendor.turn(agent)));
        for (const record of records) assertFields(record, { status: "completed", error: undefined });
        assert.equal(grants.refreshes - before, round);
      }
      grants.revoke();
      for (const agent of agents) assert.equal((await vendor.turn(agent)).error?.code, "credential_revoked");
    },
  ),

  withVendor("a token is renewed before it expires", async (vendor) => {
    const agent = await agentDueForRenewal(vendor);
    const before = vendor.issuer.grants.refreshes;
    assertFields(await vendor.turn(agent), { status: "completed", error: undefined });
    assert.equal(vendor.issuer.grants.refreshes - before, 1);
  }),

  withVendor("an outage of the issuer ends no sign-in", async (vendor) => {
    const { grants } = vendor.issuer;
    const agent = await agentDueForRenewal(vendor);
    grants.down = true;
    assertFields(await vendor.turn(agent), { status: "completed", error: undefined });
    grants.expire();
    assert.equal((await vendor.turn(agent)).error?.code, "endpoint_unreachable");
    grants.down = false;
    assertFields(await vendor.turn(agent), { status: "completed", error: undefined });
  }),

  withVendor(
    "reading the quota renews a stale token, which outlives a restart, and tells of a revoked one",
    async (vendor, stage) => {
      const { grants } = vendor.issuer;
      const { id, quota } = await vendor.signIn();
      grants.expire();
      assertFields(await quota(), { limitReached: false });
      await stage.restart();
      const credential = await stage.drover.getCredential(id);
      assertFields(await vendor.turn(await vendor.agent(credential)), { status: "completed" });
      assert.equal(grants.refreshes, 1);

      grants.revoke();
      await assert.rejects(credential.quota(), { code: "credential_revoked" });
      assertFields(await stage.drover.getCredential(id), { status: "revoked" });
      if (stage.has("account")) assertFields(await credential.account(), { signedIn: false });
    },
    ["quota"],
  ),

  withVendor("signing out is refused during a turn, and afterwards nothing runs on it", async (vendor, stage) => {
    const credential = await vendor.signIn();
    const agent = await vendor.agent(credential);
    const held = gate();
    vendor.script = held.step;
    const running = vendor.turn(agent);
    await held.reached;
    await assert.rejects(credential.signOut(), { code: "credential_busy" });
    held.open();
    await running;

    assertFields(await credential.signOut(), { status: "signed_out" });
    if (stage.has("signOut") && !stage.lacks("revocation"))
      assert.ok(vendor.issuer.grants.revocations > 0, "The vendor was not told");
    assert.equal((await vendor.turn(agent)).error?.code, "credential_missing");
    if (stage.has("account")) assertFields(await credential.account(), { signedIn: false });
  }),

  withVendor("a sign-in that is cancelled or denied ends in an error, and can be begun again", async (vendor) => {
    const credential = await vendor.begin();
    await credential.cancelLogin();
    assertFields(await credential.awaitLogin(), { status: "error" });
    assertFields(await vendor.answer({ ...credential, login: await credential.startLogin() }, "denied"), {
      status: "error",
    });
    assert.equal((await vendor.turn(await vendor.agent(credential))).error?.code, "credential_missing");
  }),

  withVendor(
    "a long-lived token stands in for signing in",
    async (vendor, stage) => {
      const { accessToken: token } = vendor.issuer.grants.issue();
      const credential = await stage.drover.createCredential({ runtime: vendor.runtime, token });
      assertFields(await vendor.turn(await vendor.agent(credential)), { status: "completed" });
    },
    ["scripting.takesToken"],
  ),
];

async function agentDueForRenewal(vendor: Vendor): Promise<Agent> {
  const { grants } = vendor.issuer;
  grants.lifetimeSeconds = 2;
  const agent = await vendor.agent(await vendor.signIn());
  grants.lifetimeSeconds = 3600;
  await delay(1000);
  return agent;
}
