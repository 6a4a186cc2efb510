import { deferred, Failure, type Lease } from "agent-drover/driver";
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
        return { server, signedIn: signedIn.promise };
      },
      stop: ({ server }) => server.stop(),
    },
    signal,
  );
}
