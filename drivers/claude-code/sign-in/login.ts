import {
  type DeviceLogin,
  type DeviceLoginProvider,
  deferred,
  Failure,
  onAbort,
  type SignInToken,
} from "agent-drover/driver";
import { z } from "zod";
import type { Settings } from "../settings.ts";
import { askVendor, openCli } from "./cli.ts";
import { expireTokens, LOGIN_FILES, readTokens } from "./files.ts";

const Authentication = z.object({ manualUrl: z.url({ protocol: /^https$/ }) });

/** A Claude subscription. The person signs in on Anthropic's page, and pastes back the code that it shows. */
export const login: DeviceLoginProvider<Settings> = {
  hosts: () => ["platform.claude.com", "api.anthropic.com"],
  files: () => LOGIN_FILES,

  async start(agent, signal): Promise<DeviceLogin> {
    const lease = await openCli(agent, signal);
    const { client: cli } = lease;
    const release = (): void => lease[Symbol.dispose]();
    onAbort(signal, release);
    await cli.request("initialize");
    const { manualUrl } = Authentication.parse(await cli.request("claude_authenticate", { loginWithClaudeAi: true }));

    const done = deferred();
    void cli.closed.then(done.reject);
    void done.promise.then(release, release);
    return {
      verificationUrl: manualUrl,
      // The page shows `code#state`, and people sometimes copy only the first part. A refused code ends the attempt.
      submitCode: async (pasted) => {
        const [authorizationCode, state] = pasted.trim().split("#");
        const fields = { authorizationCode, state: state || new URL(manualUrl).searchParams.get("state") };
        await cli.request("claude_oauth_callback", fields).then(() => done.resolve(), done.reject);
      },
      done: done.promise,
    };
  },

  async token(agent, { refresh, signal }): Promise<SignInToken> {
    if (refresh) {
      await expireTokens(agent);
      await askVendor(agent, signal);
    }
    const tokens = await readTokens(agent);
    if (!tokens) throw new Failure("auth_required", "Anthropic has ended this sign-in. Sign in again.");
    if (refresh && tokens.expiresAt < Date.now())
      throw new Failure("endpoint_unreachable", "Claude Code could not reach Anthropic to renew the sign-in.");
    return { accessToken: tokens.accessToken, expiresAt: new Date(tokens.expiresAt) };
  },
};
