import { startScriptedIssuer } from "agent-drover/testing";
import { expect, test } from "vitest";
import { issuer } from "../../../drivers/grok/issuer.ts";
import { scripting } from "../../../drivers/grok/scripting.ts";
import { useRealCli } from "../acp/real-cli.ts";

const rig = useRealCli(scripting);

test("a sign-in has its plan and its window, and its model calls have xAI's headers", async () => {
  await using vendor = await startScriptedIssuer(issuer);
  using _ = vendor.intercept();
  const { grants } = vendor;
  grants.consent = "approved";
  const credential = await rig.drover.createCredential({ runtime: "grok" });
  await credential.awaitLogin();
  expect(await credential.account()).toEqual({ signedIn: true, email: grants.email, plan: "SuperGrok" });
  expect(await credential.quota()).toEqual({
    limitReached: false,
    windows: [{ usedPercent: grants.usedPercent, windowMinutes: 7 * 24 * 60, resetsAt: expect.any(String) }],
  });

  const { thread } = await rig.open({ apiKey: undefined, credentialId: credential.id });
  const play = rig.play();
  await rig.complete(thread, play);
  expect(play.last.headers).toMatchObject({
    authorization: `Bearer ${grants.issued[0]}`,
    "x-xai-token-auth": "xai-grok-cli",
    "x-grok-model-override": "grok-scripted",
  });
});

test("an issuer that gives no code fails the sign-in with its reason", async () => {
  await using vendor = await startScriptedIssuer({ ...issuer, routes: {} });
  using _ = vendor.intercept();
  await expect(rig.drover.createCredential({ runtime: "grok" })).rejects.toMatchObject({ code: "auth_required" });
});
