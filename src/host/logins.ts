import { abortable } from "../port/abort.ts";
import type { DeviceLogin } from "../port/capabilities.ts";
import { DroverError, Failure, messageOf, upstream } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { Registry } from "../port/registry.ts";
import type { Login } from "../resources/credential.ts";
import type { Store } from "../store/store.ts";
import type { CredentialRow } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import type { AccountRooms, Room } from "./account-rooms.ts";
import type { Wakeups } from "./wakeups.ts";

/** No vendor's code lasts longer. */
const LIFETIME_MS = 30 * 60_000;
const MAX_PENDING = 100;
const MAX_PENDING_PER_OWNER = 10;

export interface LoginServices {
  readonly store: Store;
  readonly vault: Vault;
  readonly registry: Registry;
  readonly accountRooms: AccountRooms;
  readonly wakeups: Wakeups;
  readonly log: Logger;
}

interface Attempt {
  readonly owner?: string;
  readonly cancel: AbortController;
  readonly started: Promise<DeviceLogin>;
  /** Never rejects. */
  readonly finished: Promise<void>;
}

/** Signing in: the CLI does it, in a room of its own, while a person confirms on the vendor's page. */
export class Logins {
  readonly #services: LoginServices;
  readonly #attempts = new Map<string, Attempt>();

  constructor(services: LoginServices) {
    this.#services = services;
  }

  /** Resolves once there is something to show the person. An attempt that was pending is cancelled. */
  async start(credential: CredentialRow): Promise<Login> {
    const { store, registry, accountRooms } = this.#services;
    const provider = registry.require(credential.runtime ?? "", "login");
    while (this.#attempts.has(credential.id)) await this.cancel(credential.id);
    this.#checkRoom(credential);

    const cancel = new AbortController();
    const room = accountRooms.open(credential, "login");
    const started = room.then(async ({ agent }) => {
      const login = await provider.start(agent, cancel.signal);
      const { verificationUrl, userCode, submitCode } = login;
      const pending: Login = { status: "pending", verificationUrl, userCode, needsCode: submitCode && true };
      await store.credentials.update(credential.id, { login: pending });
      return login;
    });
    const finished = this.#finish(credential, room, { cancel, started });
    this.#attempts.set(credential.id, { owner: credential.owner, cancel, started, finished });
    await started.catch((error: unknown) => finished.then(() => Promise.reject(upstream(error))));
    return this.read(credential.id);
  }

  /** With `ms`, waits that long for a pending attempt to end. */
  async read(id: string, { ms = 0, signal }: { ms?: number; signal?: AbortSignal } = {}): Promise<Login> {
    const { store, wakeups } = this.#services;
    const current = async (): Promise<Login> => (await store.credentials.get(id)).login ?? { status: "unknown" };
    const ended = (): Promise<Login | undefined> =>
      current().then((login) => (login.status === "pending" ? undefined : login));
    return (await wakeups.within(id, ended, { ms, signal })) ?? current();
  }

  async submitCode(id: string, code: string, signal: AbortSignal): Promise<Login> {
    const attempt = this.#attempts.get(id);
    const submit = (await attempt?.started)?.submitCode;
    if (!attempt || !submit) throw new DroverError("conflict", "No sign-in of this credential is waiting for a code.");
    await submit(code).catch((error: unknown) => Promise.reject(upstream(error)));
    await abortable(attempt.finished, signal);
    return this.read(id);
  }

  async cancel(id: string): Promise<void> {
    const attempt = this.#attempts.get(id);
    attempt?.cancel.abort(new Error("The sign-in was cancelled."));
    await attempt?.finished;
  }

  isPending(id: string): boolean {
    return this.#attempts.has(id);
  }

  /** What was pending when the last process died is lost. Without an `id`, that holds for every credential. */
  async recover(id?: string): Promise<void> {
    const { store, accountRooms, wakeups } = this.#services;
    for (const credential of await store.credentials.all({ id, kind: "sign_in" })) {
      if (credential.login?.status !== "pending") continue;
      await accountRooms.destroy(credential, "login");
      await store.credentials.update(credential.id, { login: null });
      wakeups.notify(credential.id);
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#attempts.keys()].map((id) => this.cancel(id)));
  }

  #checkRoom({ owner }: CredentialRow): void {
    const own = [...this.#attempts.values()].filter((attempt) => owner !== undefined && attempt.owner === owner);
    if (this.#attempts.size < MAX_PENDING && own.length < MAX_PENDING_PER_OWNER) return;
    const limits = `${MAX_PENDING} in all, and ${MAX_PENDING_PER_OWNER} for one owner`;
    throw new DroverError("limit_reached", `Too many sign-ins are pending: the limit is ${limits}.`);
  }

  async #finish(
    credential: CredentialRow,
    room: Promise<Room>,
    { cancel, started }: Omit<Attempt, "finished">,
  ): Promise<void> {
    const { store, accountRooms, wakeups, log } = this.#services;
    const { id } = credential;
    const expiry = setTimeout(() => cancel.abort(new Error("Nobody signed in within 30 minutes.")), LIFETIME_MS);
    let login: Login = { status: "success" };
    try {
      await abortable((await started).done, cancel.signal);
      await this.#adopt(id, await room, cancel.signal);
    } catch (error) {
      login = { status: "error", error: upstream(cancel.signal.reason ?? error).message };
    }
    clearTimeout(expiry);
    try {
      await accountRooms.destroy(credential, "login");
      await store.credentials.update(id, { login });
    } catch (error) {
      log.error({ credentialId: id, error: messageOf(error) }, "A sign-in could not be concluded");
    }
    this.#attempts.delete(id);
    wakeups.notify(id);
  }

  /** The new revision outdates the processes that were started on the old sign-in. */
  async #adopt(id: string, room: Room, signal: AbortSignal): Promise<void> {
    const { store, vault, accountRooms } = this.#services;
    const signIn = await room.takeSignIn(signal);
    await accountRooms.exclusively(id, async (credential) => {
      if (credential.exposure ? Object.keys(signIn.files).length === 0 : !signIn.accessToken) {
        throw new Failure("auth_required", "The CLI reported success, but left no sign-in behind.");
      }
      await accountRooms.destroy(credential, "account");
      const revision = credential.revision + 1;
      await store.credentials.update(id, { signIn: vault.seal(signIn), secret: null, status: "ready", revision });
    });
  }
}
