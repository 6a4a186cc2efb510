import type { JsonObject } from "../../port/json.ts";
import type { Grants } from "./grants.ts";

/** One vendor's sign-in service, as its CLI calls it. What is the same for all vendors is in `Grants`. */
export interface IssuerScripting {
  /** The hosts that it stands in for. */
  readonly hosts: readonly string[];
  /** By `METHOD host/path`, such as `POST auth.example.com/oauth/token`. Any other request gets 404. */
  readonly routes: Readonly<Record<string, (request: IssuerRequest, grants: Grants) => IssuerReply>>;
  /** For a vendor whose tokens must have a form, such as a JWT: wraps a unique word. Default: the word itself. */
  accessToken?(unique: string, expiresAt: Date): string;
  /** Where the person pastes a code back: what the page at `verificationUrl` would show them. */
  pastedCode?(verificationUrl: string): string;
}

export interface IssuerRequest {
  readonly url: URL;
  /** JSON or a form. */
  readonly body: JsonObject;
  readonly bearer?: string;
}

export interface IssuerReply {
  /** Default: 200. */
  readonly status?: number;
  readonly body?: unknown;
}
