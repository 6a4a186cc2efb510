import { randomBytes } from "node:crypto";
import type { IssuerScripting } from "./types.ts";

export interface Tokens {
  readonly accessToken: string;
  readonly refreshToken: string;
  readonly expiresIn: number;
}

/** The state of a scripted issuer. Like a real one, it takes each refresh token once, and ends the sign-in on a reuse. */
export class Grants {
  readonly userCode = "DRVR-2468";
  readonly email = "user@example.com";
  readonly usedPercent = 42;
  /** What the person has done on the vendor's page. */
  consent: "pending" | "approved" | "denied" = "pending";
  /** How long the next access token says that it lives. */
  lifetimeSeconds = 3600;
  /** While set, every request gets 503. */
  down = false;
  /** Every token that it has given out. */
  readonly issued: string[] = [];
  refreshes = 0;
  revocations = 0;
  readonly #format: NonNullable<IssuerScripting["accessToken"]>;
  #accessToken: string | undefined;
  #refreshToken: string | undefined;

  constructor(format: IssuerScripting["accessToken"] = (unique) => unique) {
    this.#format = format;
  }

  /** Replaces the tokens. The person's consent is spent. */
  issue(): Tokens {
    const expiresIn = this.lifetimeSeconds;
    const accessToken = this.#format(unique("access"), new Date(Date.now() + expiresIn * 1000));
    const refreshToken = unique("refresh");
    [this.#accessToken, this.#refreshToken] = [accessToken, refreshToken];
    this.issued.push(accessToken, refreshToken);
    this.consent = "pending";
    return { accessToken, refreshToken, expiresIn };
  }

  /** Returns nothing for a token that was spent or revoked. */
  refresh(refreshToken: unknown): Tokens | undefined {
    if (refreshToken === undefined || refreshToken !== this.#refreshToken) return void this.#end();
    this.refreshes += 1;
    return this.issue();
  }

  accepts(accessToken: string | undefined): boolean {
    return accessToken !== undefined && accessToken === this.#accessToken;
  }

  /** The access token stops working before its time. The refresh token still does. */
  expire(): void {
    this.#accessToken = undefined;
  }

  revoke(): void {
    this.revocations += 1;
    this.#end();
  }

  #end(): void {
    [this.#accessToken, this.#refreshToken] = [undefined, undefined];
  }
}

function unique(kind: string): string {
  return `made-up-${kind}-${randomBytes(12).toString("hex")}`;
}
