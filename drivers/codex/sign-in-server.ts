import { deferred, Failure, type FailureKind, type Lease, RpcError } from "agent-drover/driver";
import { AppServer } from "./app-server.ts";
import { appServerArgs } from "./launch.ts";
import type { CodexAgent } from "./settings.ts";
import { LoginCompleted } from "./wire.ts";

export interface SignInServer {
  readonly server: AppServer;
  /** Settles when a sign-in that was begun on this process ends. */
  readonly signedIn: Promise<void>;
}

/** The process of a credential's private workspace. It talks to the vendor itself, and never opens a thread. */
export function leaseSignInServer(agent: CodexAgent, signal: AbortSignal): Promise<Lease<SignInServer>> {
  return agent.processes.lease(
    {
      key: { name: "codex-sign-in" },
      async start(scope) {
        const signedIn = deferred();
        const server = await AppServer.start({
          agent,
          scope,
          launch: { args: appServerArgs({ cli_auth_credentials_store: "file" }), env: {} },
          onNotification(method, params) {
            if (method !== "account/login/completed") return;
            const { success, error } = LoginCompleted.parse(params);
            if (success) signedIn.resolve();
            else signedIn.reject(new Failure("auth_required", error ?? "The sign-in failed."));
          },
        });
        void scope.gone.then(() => signedIn.reject(scope.signal.reason));
        // As it starts, Codex 0.177 checks the account, and renews a token that is stale or refused. Ending the process in
        // the middle of that would lose the only refresh token. This call waits for it.
        await server.request("account/read", {}).catch(() => {});
        return { server, signedIn: signedIn.promise };
      },
      stop: ({ server }) => server.stop(),
    },
    signal,
  );
}

/** Codex 0.177 passes on the vendor's error in words alone, and does not renew a token that these calls had refused. */
export function vendorRefused(otherwise: FailureKind): (error: unknown) => never {
  return (cause) => {
    if (!(cause instanceof RpcError)) throw cause;
    throw new Failure(/\b401\b|unauthorized/i.test(cause.message) ? "auth_required" : otherwise, cause.message, {
      cause,
    });
  };
}
