import { createHash, timingSafeEqual } from "node:crypto";
import { DroverError } from "../port/errors.ts";

/** Returns the check of an `Authorization` header. Digests are compared, so its time says nothing of the token. */
export function bearerCheck(token: string): (header: string | undefined) => void {
  if (!/^[\x21-\x7e]+$/.test(token.trim())) {
    throw new DroverError("invalid_config", "The API token must be one word of printable ASCII.");
  }
  const expected = digest(token.trim());
  return (header) => {
    const given = /^Bearer +(\S+)$/i.exec(header ?? "")?.[1];
    if (given && timingSafeEqual(digest(given), expected)) return;
    const message = given ? "The bearer token is wrong." : 'Send the API token as "Authorization: Bearer TOKEN".';
    throw new DroverError("unauthorized", message);
  };
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
