import assert from "node:assert/strict";
import type { Agent, Credential, TurnRecord } from "../../index.ts";
import { type ScriptedIssuer, startScriptedIssuer } from "../issuer/server.ts";
import { startScriptedModel } from "../model/server.ts";
import type { ModelScript } from "../model/types.ts";
import { answerAside } from "../scripting.ts";
import { assertFields } from "./checks.ts";
import { type Need, type Scenario, scenario } from "./scenario.ts";
import type { Stage } from "./stage.ts";

/** A scripted issuer, with a model that takes only that issuer's current token. */
export class Vendor {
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

export function withVendor(
  name: string,
  run: (vendor: Vendor, stage: Stage) => Promise<void>,
  needs: Need[] = [],
): Scenario {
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
