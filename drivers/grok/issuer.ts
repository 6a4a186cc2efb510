import type { JsonObject } from "agent-drover/driver";
import type { Grants, IssuerReply, IssuerRequest, IssuerScripting } from "agent-drover/testing";

const ISSUER = "https://auth.x.ai";
const USER_ID = "made-up-user";
const WEEK_MS = 7 * 24 * 3600_000;

/** xAI's sign-in service, as Grok 1.0.41 calls it. */
export const issuer: IssuerScripting = {
  hosts: ["auth.x.ai", "cli-chat-proxy.grok.com"],
  routes: {
    "GET auth.x.ai/.well-known/openid-configuration": () => ({
      body: {
        issuer: ISSUER,
        authorization_endpoint: `${ISSUER}/oauth2/authorize`,
        token_endpoint: `${ISSUER}/oauth2/token`,
      },
    }),
    "POST auth.x.ai/oauth2/device/code": (_, { userCode }) => ({
      body: {
        device_code: "device",
        user_code: userCode,
        verification_uri: "https://accounts.x.ai/device",
        expires_in: 600,
        interval: 1,
      },
    }),
    "POST auth.x.ai/oauth2/token": exchange,
    "GET cli-chat-proxy.grok.com/v1/user": signedIn(({ email }) => ({ userId: USER_ID, email })),
    "GET cli-chat-proxy.grok.com/v1/settings": signedIn(() => ({ subscription_tier_display: "SuperGrok" })),
    "GET cli-chat-proxy.grok.com/v1/billing": signedIn(({ usedPercent }) => {
      const now = Date.now();
      const currentPeriod = { type: "USAGE_PERIOD_TYPE_WEEKLY", start: new Date(now), end: new Date(now + WEEK_MS) };
      return { config: { creditUsagePercent: usedPercent, currentPeriod } };
    }),
  },
};

function exchange({ body }: IssuerRequest, grants: Grants): IssuerReply {
  const refusal = (error: string): IssuerReply => ({ status: 400, body: { error } });
  const renewing = body.grant_type === "refresh_token";
  if (!renewing && grants.consent !== "approved") {
    return refusal(grants.consent === "pending" ? "authorization_pending" : "access_denied");
  }
  const tokens = renewing ? grants.refresh(body.refresh_token) : grants.issue();
  if (!tokens) return refusal("invalid_grant");
  return {
    body: { access_token: tokens.accessToken, refresh_token: tokens.refreshToken, expires_in: tokens.expiresIn },
  };
}

function signedIn(body: (grants: Grants) => JsonObject): IssuerScripting["routes"][string] {
  return ({ bearer }, grants) => (grants.accepts(bearer) ? { body: body(grants) } : { status: 401 });
}
