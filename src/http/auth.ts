import { createHash, timingSafeEqual } from "node:crypto";
import type { Tokens } from "../host/tokens.ts";
import { DroverError } from "../port/errors.ts";
import type { Token } from "../resources/token.ts";

/** Takes an `Authorization` header. Gives the scoped token, or nothing for the operator; throws for anyone else. */
export type Identify = (header: string | undefined) => Promise<Token | undefined>;

export function bearerIdentity(operatorToken: string, tokens: Tokens): Identify {
  if (!/^[\x21-\x7e]+$/.test(operatorToken.trim())) {
    throw new DroverError("invalid_config", "The API token must be one word of printable ASCII.");
  }
  const expected = digest(operatorToken.trim());
  return async (header) => {
    const given = /^Bearer +(\S+)$/i.exec(header ?? "")?.[1];
    if (!given) throw new DroverError("unauthorized", 'Send the API token as "Authorization: Bearer TOKEN".');
    // Digests are compared, so the time that this takes says nothing of the token.
    if (timingSafeEqual(digest(given), expected)) return undefined;
    const token = await tokens.verify(given);
    if (token) return token;
    throw new DroverError("unauthorized", "The bearer token is wrong, revoked or expired.");
  };
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
