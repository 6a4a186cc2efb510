import { randomBytes } from "node:crypto";
import { link, readFile, rm, writeFile } from "node:fs/promises";
import { DroverError } from "../port/errors.ts";

/** Reads the secret in a file, which it first generates if there is none. Only the owner can read the file. */
export async function keptSecret(path: string): Promise<string> {
  const text = await readFile(path, "utf8").catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
    await generate(path);
    return readFile(path, "utf8");
  });
  if (text.trim()) return text.trim();
  throw new DroverError("invalid_config", `${path} is empty. Restore it, or delete it to have a new one made.`);
}

/** Linked into place, so the file appears whole and the first of two racing processes wins. */
async function generate(path: string): Promise<void> {
  const draft = `${path}.${randomBytes(6).toString("hex")}`;
  await writeFile(draft, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flush: true });
  try {
    await link(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    await rm(draft);
  }
}
