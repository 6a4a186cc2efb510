import type { Grants, IssuerReply, IssuerRequest, IssuerScripting } from "agent-drover/testing";

const CODE = "made-up-code";
const ACCOUNT_ID = "00000000-0000-4000-8000-000000000001";
const ORGANIZATION_ID = "00000000-0000-4000-8000-000000000002";

/** Anthropic's sign-in service, as far as Claude Code 2.1.358 needs it. */
export const issuer: IssuerScripting = {
  hosts: ["platform.claude.com", "api.anthropic.com"],
  pastedCode: (url) => `${CODE}#${new URL(url).searchParams.get("state")}`,
  routes: {
    "POST platform.claude.com/v1/oauth/token": grantTokens,
    "POST platform.claude.com/v1/oauth/token/revoke": (_request, grants) => {
      grants.revoke();
      return {};
    },
    "GET api.anthropic.com/api/oauth/profile": signedIn(({ email }) => ({
      account: { uuid: ACCOUNT_ID, email },
      organization: { uuid: ORGANIZATION_ID, organization_type: "claude_max" },
    })),
    "GET api.anthropic.com/api/oauth/usage": signedIn(({ usedPercent }) => ({
      five_hour: { utilization: usedPercent, resets_at: new Date(Date.now() + 3_600_000).toISOString() },
      seven_day: { utilization: usedPercent / 2, resets_at: null },
    })),
  },
};

function grantTokens({ body }: IssuerRequest, grants: Grants): IssuerReply {
  const isApproved = body.code === CODE && grants.consent === "approved";
  const tokens =
    body.grant_type === "refresh_token" ? grants.refresh(body.refresh_token) : isApproved && grants.issue();
  if (!tokens) return { status: 400, body: { error: "invalid_grant" } };
  return {
    body: {
      access_token: tokens.accessToken,
      refresh_token: tokens.refreshToken,
      expires_in: tokens.expiresIn,
      scope: "user:profile user:inference",
      account: { uuid: ACCOUNT_ID, email_address: grants.email },
      organization: { uuid: ORGANIZATION_ID },
    },
  };
}

function signedIn(answer: (grants: Grants) => unknown): IssuerScripting["routes"][string] {
  return ({ bearer }, grants) => (grants.accepts(bearer) ? { body: answer(grants) } : { status: 401 });
}
