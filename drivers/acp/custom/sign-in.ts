import { setInterval } from "node:timers/promises";
import {
  type Account,
  abortable,
  type DeviceLogin,
  type Driver,
  DroverError,
  deferred,
  unsupported,
} from "agent-drover/driver";
import type { AcpConnection } from "../connection.ts";
import type { AcpCore } from "../core.ts";
import { failureOf } from "../translate/outcome.ts";
import { AuthStatus, ElicitationRequest } from "../wire.ts";
import type { SignIn } from "./settings.ts";

const STDERR_POLL_MS = 200;
const PRINTED_URL = /https:\/\/\S+/g;
const USER_CODE = /\b[A-Z\d]{4,5}-[A-Z\d]{4,5}\b/;

type Page = Pick<DeviceLogin, "verificationUrl" | "userCode">;

/**
 * Signing in by one of the agent's auth methods. ACP gives a client no token, so the key broker cannot stand in: the
 * host copies the login's files into each agent's home, if the user opted in to that.
 */
export function acpSignIn<Settings>(
  core: AcpCore<Settings>,
  signInOf: (settings: Settings) => SignIn | undefined,
): Pick<Driver<Settings>, "login" | "account" | "signOut"> {
  const { extension } = core;
  const required = (settings: Settings): SignIn => {
    const signIn = signInOf(settings);
    if (signIn) return signIn;
    throw new DroverError("invalid_request", "To sign in, the settings need signIn: { method, hosts, files }.");
  };
  const classified = (error: unknown): Promise<never> => Promise.reject(failureOf(error, extension));

  return {
    login: {
      hosts: (settings) => required(settings).hosts,
      files: (settings) => required(settings).files,
      async start(agent, signal): Promise<DeviceLogin> {
        const lease = await core.connect(agent, signal);
        const page = deferred<Page>();
        lease.client.onUnroutedRequest = (method, params) => {
          const { url, message = "" } = ElicitationRequest.safeParse(params).data ?? {};
          if (method !== "elicitation/create") return undefined;
          if (url?.startsWith("https://")) page.resolve(pageOf(url, message));
          return Promise.resolve({ action: url?.startsWith("https://") ? "accept" : "decline" });
        };
        const done = authenticate(lease.client, required(agent.settings).method, signal)
          .catch(classified)
          .finally(() => lease[Symbol.dispose]());
        const shown = new AbortController();
        const printed = printedPage(lease.client, shown.signal);
        const first = Promise.race([page.promise, printed, done.then((): Page => ({}))]);
        return { ...(await abortable(first, signal).finally(() => shown.abort())), done };
      },
    },
    account: {
      async read(agent, signal): Promise<Account> {
        using lease = await core.connect(agent, signal);
        const { rpc, handshake } = lease.client;
        if (!handshake.agentCapabilities.auth?.status) throw unsupported(extension.runtime, "account");
        const { state, accounts } = await rpc
          .request("auth/status", {}, { result: AuthStatus, signal })
          .catch(classified);
        const account = accounts?.find(({ active }) => active) ?? accounts?.[0];
        return { signedIn: state === "authenticated", email: account?.email };
      },
    },
    signOut: {
      async signOut(agent, signal): Promise<void> {
        using lease = await core.connect(agent, signal);
        const { rpc, handshake } = lease.client;
        if (handshake.agentCapabilities.auth?.logout) await rpc.request("logout", {}, { signal }).catch(classified);
      },
    },
  };
}

export async function authenticate(
  { rpc, handshake }: AcpConnection,
  methodId: string,
  signal: AbortSignal,
): Promise<void> {
  // A terminal method is a program for a person to run, and no argument of `authenticate`.
  const offered = handshake.authMethods?.filter(({ type }) => type !== "terminal").map(({ id }) => id) ?? [];
  if (!offered.includes(methodId)) {
    const remedy = offered.length > 0 ? `Choose one of: ${offered.join(", ")}.` : "It offers none.";
    throw new DroverError("invalid_config", `The agent has no auth method "${methodId}". ${remedy}`);
  }
  await rpc.request("authenticate", { methodId }, { signal });
}

/** An agent that knows no URL elicitation prints the page. What it printed before it was asked is no part of that. */
async function printedPage({ process }: AcpConnection, signal: AbortSignal): Promise<Page> {
  const before: readonly string[] = process.stderrTail().match(PRINTED_URL) ?? [];
  for await (const _ of setInterval(STDERR_POLL_MS, undefined, { signal })) {
    const text = process.stderrTail();
    const url = text.match(PRINTED_URL)?.find((each) => !before.includes(each));
    if (url) return pageOf(url, text);
  }
  return {};
}

function pageOf(verificationUrl: string, text: string): Page {
  return { verificationUrl, userCode: USER_CODE.exec(`${verificationUrl} ${text}`)?.[0] };
}
