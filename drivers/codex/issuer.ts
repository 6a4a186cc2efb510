import type { JsonObject } from "agent-drover/driver";
import type { Grants, IssuerReply, IssuerScripting } from "agent-drover/testing";

const ACCOUNT_ID = "made-up-account";
const AUTH_CLAIMS = {
  "https://api.openai.com/auth": {
    chatgpt_account_id: ACCOUNT_ID,
    chatgpt_user_id: "made-up-user",
    chatgpt_plan_type: "plus",
  },
};

/** OpenAI's sign-in service, as Codex 0.177 calls it. */
export const issuer: IssuerScripting = {
  hosts: ["auth.openai.com", "chatgpt.com"],
  accessToken: (unique, expiresAt) => jwt({ ...AUTH_CLAIMS, exp: Math.floor(expiresAt.getTime() / 1000) }, unique),
  routes: {
    "POST auth.openai.com/api/accounts/deviceauth/usercode": (_, { userCode }) => ({
      body: { device_auth_id: "device", user_code: userCode, interval: "1" },
    }),
    "POST auth.openai.com/api/accounts/deviceauth/token": (_, { consent }) =>
      consent === "approved"
        ? { body: { authorization_code: "code", code_challenge: "challenge", code_verifier: "verifier" } }
        : { status: consent === "pending" ? 403 : 400 },
    "POST auth.openai.com/oauth/token": ({ body }, grants) => exchange(body, grants),
    "POST auth.openai.com/oauth/revoke": (_, grants) => {
      grants.revoke();
      return {};
    },
    "GET chatgpt.com/backend-api/wham/accounts/check": ({ bearer }, grants) => {
      if (!grants.accepts(bearer)) return { status: 401 };
      const routing = { workspace_backend_origin: "https://chatgpt.com", account_routing_override: "NO_CONSTRAINT" };
      return { body: { accounts: [{ id: ACCOUNT_ID, ...routing }] } };
    },
    "GET chatgpt.com/backend-api/wham/usage": ({ bearer }, grants) =>
      grants.accepts(bearer) ? { body: usage(grants) } : { status: 401 },
  },
};

function exchange({ grant_type, refresh_token }: JsonObject, grants: Grants): IssuerReply {
  // After a sign-in, Codex also tries to exchange its token for an API key.
  if (grant_type !== "authorization_code" && grant_type !== "refresh_token") return { status: 400 };
  const tokens = grant_type === "refresh_token" ? grants.refresh(refresh_token) : grants.issue();
  if (!tokens) return { status: 401, body: { error: { code: "refresh_token_reused" } } };
  const id_token = jwt({ ...AUTH_CLAIMS, email: grants.email }, "signature");
  return { body: { id_token, access_token: tokens.accessToken, refresh_token: tokens.refreshToken } };
}

function usage({ usedPercent }: Grants): JsonObject {
  const window = (seconds: number): JsonObject => ({
    used_percent: usedPercent,
    limit_window_seconds: seconds,
    reset_after_seconds: seconds,
    reset_at: Math.floor(Date.now() / 1000) + seconds,
  });
  const windows = { primary_window: window(5 * 3600), secondary_window: window(7 * 24 * 3600) };
  return {
    plan_type: "plus",
    rate_limit: { allowed: usedPercent < 100, limit_reached: usedPercent >= 100, ...windows },
  };
}

function jwt(claims: JsonObject, signature: string): string {
  const parts = [{ alg: "none", typ: "JWT" }, claims].map((part) =>
    Buffer.from(JSON.stringify(part)).toString("base64url"),
  );
  return [...parts, signature].join(".");
}
