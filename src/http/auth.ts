import type { Tokens } from "../host/tokens.ts";
import { isSameSecret } from "../kit/digest.ts";
import { DroverError } from "../port/errors.ts";
import type { Token } from "../resources/token.ts";

/** Takes an `Authorization` header. Gives the scoped token, or nothing for the operator; throws for anyone else. */
export type Identify = (header: string | undefined) => Promise<Token | undefined>;

export function bearerIdentity(operatorToken: string, tokens: Tokens): Identify {
  if (!/^[\x21-\x7e]+$/.test(operatorToken.trim())) {
    throw new DroverError("invalid_config", "The API token must be one word of printable ASCII.");
  }
  const expected = operatorToken.trim();
  return async (header) => {
    const given = /^Bearer +(\S+)$/i.exec(header ?? "")?.[1];
    if (!given) throw new DroverError("unauthorized", 'Send the API token as "Authorization: Bearer TOKEN".');
    if (isSameSecret(given, expected)) return undefined;
    const token = await tokens.verify(given);
    if (token) return token;
    throw new DroverError("unauthorized", "The bearer token is wrong, revoked or expired.");
  };
}
