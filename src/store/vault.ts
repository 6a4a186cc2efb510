import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { Failure } from "../port/errors.ts";

const CIPHER = "aes-256-gcm";
const FORMAT = "v1";

/** A `Value`, encrypted. */
export type Sealed<Value> = string & { readonly sealed: Value };

/** Encrypts what the store must never hold in plain text. */
export class Vault {
  readonly #key: Buffer;
  readonly #digestKey: Buffer;

  constructor(secret: string) {
    this.#key = Buffer.from(hkdfSync("sha256", secret, "", "drover vault", 32));
    this.#digestKey = Buffer.from(hkdfSync("sha256", secret, "", "drover digest", 32));
  }

  /** Equal for equal values. It is keyed, so a short secret within the value cannot be found by guessing. */
  digest(value: unknown): string {
    return createHmac("sha256", this.#digestKey).update(JSON.stringify(value)).digest("base64url");
  }

  seal<Value>(value: Value): Sealed<Value> {
    const iv = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.#key, iv);
    const data = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    const parts = [iv, cipher.getAuthTag(), data].map((part) => part.toString("base64url"));
    return [FORMAT, ...parts].join(".") as Sealed<Value>;
  }

  open<Value>(sealed: Sealed<Value>): Value {
    const [, iv = "", tag = "", data = ""] = sealed.split(".");
    try {
      const decipher = createDecipheriv(CIPHER, this.#key, Buffer.from(iv, "base64url"), { authTagLength: 16 });
      decipher.setAuthTag(Buffer.from(tag, "base64url"));
      return JSON.parse(Buffer.concat([decipher.update(data, "base64url"), decipher.final()]).toString());
    } catch (cause) {
      const remedy = "Restore the encryption key that it was stored with, or set the secret again.";
      throw new Failure("credential_undecryptable", `A stored secret cannot be decrypted. ${remedy}`, { cause });
    }
  }
}
