import { startScriptedIssuer } from "agent-drover/testing";
import { expect, test } from "vitest";
import { issuer } from "../../../drivers/grok/issuer.ts";
import { scripting } from "../../../drivers/grok/scripting.ts";
import { useRealCli } from "../acp/real-cli.ts";

const TOKEN_ROUTE = "POST auth.x.ai/oauth2/token";
const rig = useRealCli(scripting);

test("a sign-in has its plan, its window and xAI's headers, and outlasts an outage of the issuer", async () => {
  let down = false;
  const token = (request, grants) => (down ? { status: 503 } : issuer.routes[TOKEN_ROUTE](request, grants));
  await using vendor = await startScriptedIssuer({ ...issuer, routes: { ...issuer.routes, [TOKEN_ROUTE]: token } });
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
  const answer = ({ headers }) =>
    grants.accepts(headers.authorization.replace("Bearer ", "")) ? { text: "Hello." } : { error: { status: 401 } };
  const play = rig.play(answer);
  await rig.complete(thread, play);
  expect(play.last.headers).toMatchObject({
    "x-xai-token-auth": "xai-grok-cli",
    "x-grok-model-override": "grok-scripted",
  });

  grants.expire();
  down = true;
  await (await rig.start(thread, rig.play(answer))).fails("endpoint_unreachable");
  down = false;
  await rig.complete(thread, rig.play(answer));
  expect(grants.refreshes).toBe(1);
});

test("an issuer that gives no code fails the sign-in with its reason", async () => {
  await using vendor = await startScriptedIssuer({ ...issuer, routes: {} });
  using _ = vendor.intercept();
  await expect(rig.drover.createCredential({ runtime: "grok" })).rejects.toMatchObject({ code: "auth_required" });
});
