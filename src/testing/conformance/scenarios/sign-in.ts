import assert from "node:assert/strict";
import type { Agent, Credential, TurnRecord } from "../../../index.ts";
import { type ScriptedIssuer, startScriptedIssuer } from "../../issuer/server.ts";
import { startScriptedModel } from "../../model/server.ts";
import type { ModelScript } from "../../model/types.ts";
import { answerAside } from "../../scripting.ts";
import { assertFields, assertLacks } from "../checks.ts";
import { gate } from "../play.ts";
import { type Need, type Scenario, scenario } from "../scenario.ts";
import type { Stage } from "../stage.ts";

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
    for (const token of vendor.issuer.grants.issued) assertLacks([record, await stage.drover.listCredentials()], token);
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

/** A scripted issuer, with a model that takes only that issuer's current token. */
class Vendor {
  readonly issuer: ScriptedIssuer;
  script: ModelScript = () => ({ text: "Signed in." });
  modelUrl = "";
  readonly #stage: Stage;

  constructor(stage: Stage, issuer: ScriptedIssuer) {
    this.#stage = stage;
    this.issuer = issuer;
  }

  get runtime(): string {
    return this.#stage.scripting.agent(this.modelUrl).runtime;
  }

  async begin(): Promise<Credential> {
    const credential = await this.#stage.drover.createCredential({ runtime: this.runtime, owner: "someone" });
    assertFields(credential, { status: "signed_out", owner: "someone" });
    assertFields(credential.login, { status: "pending" });
    assert.match(credential.login?.verificationUrl ?? "", /^https:\/\//);
    if (!credential.login?.needsCode) assert.equal(credential.login?.userCode, this.issuer.grants.userCode);
    return credential;
  }

  answer(credential: Credential, consent: "approved" | "denied"): ReturnType<Credential["awaitLogin"]> {
    this.issuer.grants.consent = consent;
    const code = this.#stage.scripting.issuer?.pastedCode?.(credential.login?.verificationUrl ?? "");
    return code ? credential.submitCode(code) : credential.awaitLogin();
  }

  async signIn(): Promise<Credential> {
    const credential = await this.begin();
    assertFields(await this.answer(credential, "approved"), { status: "success", error: undefined });
    return credential;
  }

  agent({ id }: Credential): Promise<Agent> {
    return this.#stage.newAgent({ ...this.#stage.scripting.agent(this.modelUrl), apiKey: undefined, credentialId: id });
  }

  async turn(agent: Agent): Promise<TurnRecord> {
    return this.#stage.watch(await (await agent.createThread()).prompt("Are you there?")).record;
  }
}

function withVendor(name: string, run: (vendor: Vendor, stage: Stage) => Promise<void>, needs: Need[] = []): Scenario {
  return scenario(name, ["login", "scripting.issuer", ...needs], async (stage) => {
    const { scripting } = stage;
    assert.ok(scripting.issuer);
    await using issuer = await startScriptedIssuer(scripting.issuer);
    using _intercepted = issuer.intercept();
    const vendor = new Vendor(stage, issuer);
    await using model = await startScriptedModel({
      routes: scripting.routes,
      script: (request) =>
        issuer.grants.accepts(String(request.headers.authorization).replace(/^Bearer /, ""))
          ? (answerAside(scripting, request, "Nothing happened.") ?? vendor.script(request))
          : { error: { status: 401 } },
    });
    vendor.modelUrl = model.url;
    await run(vendor, stage).catch((cause: unknown) => {
      throw new Error(`${String(cause)}\n\nThe issuer was asked:\n${issuer.requests.join("\n")}`, { cause });
    });
  });
}
