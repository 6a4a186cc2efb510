import { readFile } from "node:fs/promises";
import { rootCertificates } from "node:tls";
import { z } from "zod";
import type { SignInToken } from "../port/capabilities.ts";
import type { AgentContext } from "../port/context.ts";
import { Failure, hasCode, upstream } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { Registry } from "../port/registry.ts";
import { requireContainer, type Workspace } from "../port/workspace.ts";
import type { Supervisor } from "../process/supervisor.ts";
import { parseInput } from "../resources/common.ts";
import type { Store } from "../store/store.ts";
import type { CredentialRow, SignIn } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import type { WorkspaceManager } from "../workspace/manager.ts";
import { Gates } from "./gates.ts";
import { type InstallServices, launchersOf } from "./launchers.ts";
import { readLoginFiles, restoreLoginFiles } from "./login-files.ts";

/** A token is renewed this long before it expires, or halfway there if it lives less long. */
const RENEW_AHEAD_MS = 5 * 60_000;
const RENEWAL_MS = 60_000;

export interface RoomServices extends InstallServices {
  readonly store: Store;
  readonly vault: Vault;
  readonly registry: Registry;
  readonly containers: WorkspaceManager;
  readonly supervisor: Supervisor;
  readonly log: Logger;
  readonly allowUnisolated: boolean;
}

/** A private workspace in which a CLI holds real tokens. No prompt runs in it, and it reaches only the vendor. */
export interface Room {
  readonly agent: AgentContext;
  /** Ends the CLI, and returns the sign-in as it has left it. */
  takeSignIn(signal: AbortSignal): Promise<SignIn>;
  /** Removes the room with the tokens in it. */
  destroy(): Promise<void>;
}

export type RoomPurpose = "account" | "login";
export type SignInRow = Pick<CredentialRow, "id" | "runtime" | "settings">;

/** Lends a sign-in to its CLI for one errand at a time, so that no refresh token is spent twice. */
export class AccountRooms {
  readonly #services: RoomServices;
  readonly #errands = new Gates();

  constructor(services: RoomServices) {
    this.#services = services;
  }

  /** Runs `work` alone among the credential's errands, with the row as it is by then. */
  exclusively<Result>(id: string, work: (credential: CredentialRow) => Promise<Result>): Promise<Result> {
    const { store } = this.#services;
    return this.#errands.hold(id, () => store.amongReplicas(id, async () => work(await store.credentials.get(id))));
  }

  /**
   * Call it within `exclusively`. What the CLI leaves is saved even if `errand` fails, since it may have renewed the
   * token on the way. If saving fails, the room stays, and the next visit finds the newer files in it.
   */
  async visit<Result>(credential: CredentialRow, errand: (agent: AgentContext) => Promise<Result>): Promise<Result> {
    const { store, vault } = this.#services;
    const saved = credential.signIn ? vault.open(credential.signIn) : { files: {} };
    const room = await this.open(credential, "account");
    await restoreLoginFiles(room.agent, saved.files);
    try {
      return await errand(room.agent);
    } catch (error) {
      throw upstream(error);
    } finally {
      const signIn = { ...saved, ...(await room.takeSignIn(AbortSignal.timeout(RENEWAL_MS))) };
      if (credential.signIn)
        await store.credentials.update(
          credential.id,
          { signIn: vault.seal(signIn) },
          { revision: credential.revision },
        );
      await room.destroy();
    }
  }

  /** Call it within `exclusively`. A sign-in that the vendor will not renew is marked as revoked. */
  async renew(credential: CredentialRow): Promise<void> {
    const { store, registry } = this.#services;
    const login = registry.require(credential.runtime ?? "", "login");
    try {
      // No caller's signal: a renewal that is cut short may lose the only valid refresh token.
      await this.visit(credential, async (agent) =>
        login.token?.(agent, { refresh: true, signal: AbortSignal.timeout(RENEWAL_MS) }),
      );
    } catch (error) {
      if (!hasCode(error, "auth_required")) throw error;
      const { id, revision } = credential;
      await store.credentials.update(id, { status: "revoked", signIn: null }, { revision });
    }
  }

  async open(credential: SignInRow, purpose: RoomPurpose): Promise<Room> {
    const { registry, containers, supervisor, log, allowUnisolated } = this.#services;
    const driver = registry.driver(credential.runtime ?? "");
    const login = registry.require(driver.runtime, "login");
    const settings = parseInput(driver.settings ?? z.strictObject({}), credential.settings ?? {}, "settings");
    const id = roomId(credential, purpose);
    const running = await containers.open(id, await containers.resolve({ network: [...login.hosts(settings)] }));
    if (!allowUnisolated) requireContainer(running, driver.runtime);
    const held = running.hold();
    const [workspace, home] = [await trustingCompanyCertificates(running), await running.home(id)];
    const grant = (): never => {
      throw new Failure("unsupported", "A sign-in's own workspace has no key broker.");
    };
    const agent: AgentContext = {
      ...{ id, settings, workspace, home, log, projectConfig: "none" },
      launchers: launchersOf(running, this.#services),
      processes: supervisor.pool({ agentId: id, workspace, home, fingerprint: "", grant }),
    };

    const takeSignIn = async (signal: AbortSignal): Promise<SignIn> => {
      // Ended first, so that the token is not older than the files.
      await this.#endProcesses(id);
      // A CLI that has just been signed out, or refused, has no token to give.
      const token = await login.token?.(agent, { refresh: false, signal }).catch(() => undefined);
      await this.#endProcesses(id);
      return { files: await readLoginFiles(agent, login.files(settings)), ...(token && tokenFields(token)) };
    };
    const destroy = (): Promise<void> => this.destroy(credential, purpose).finally(() => held[Symbol.dispose]());
    return { agent, takeSignIn, destroy };
  }

  async destroy(credential: SignInRow, purpose: RoomPurpose): Promise<void> {
    const id = roomId(credential, purpose);
    await this.#endProcesses(id);
    await this.#services.containers.destroy(id, {});
  }

  #endProcesses(id: string): Promise<void> {
    return this.#services.supervisor.close(({ workspaceId }) => workspaceId === id);
  }
}

function roomId({ id }: SignInRow, purpose: RoomPurpose): string {
  return `${purpose}-${id}`;
}

function tokenFields({ accessToken, expiresAt, claims }: SignInToken): Omit<SignIn, "files"> {
  const ahead = expiresAt && Math.min(RENEW_AHEAD_MS, (expiresAt.getTime() - Date.now()) / 2);
  return { accessToken, claims, renewAt: expiresAt && new Date(expiresAt.getTime() - (ahead ?? 0)).toISOString() };
}

/** Behind a proxy that opens TLS, the CLI must trust what the service does. */
async function trustingCompanyCertificates(workspace: Workspace): Promise<Workspace> {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  if (!extra) return workspace;
  const bundle = await workspace.publish(
    "certificates.pem",
    [...rootCertificates, await readFile(extra, "utf8")].join("\n"),
  );
  const { id, isolated, root, networkOpen, files } = workspace;
  return {
    ...{ id, isolated, root, networkOpen, files },
    publish: (...file) => workspace.publish(...file),
    spawn: (options) =>
      workspace.spawn({ ...options, env: { ...options.env, SSL_CERT_FILE: bundle, NODE_EXTRA_CA_CERTS: bundle } }),
  };
}
