import { DroverError, hasCode, type Workspace } from "agent-drover/driver";

/** A workspace's file, or `undefined` if there is none. Past `maxBytes` it stops reading and throws `too_large`. */
export async function readFile({ files }: Workspace, path: string, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of await files.read(path)) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw new DroverError("too_large", `${path} is larger than ${maxBytes} bytes.`);
      chunks.push(chunk);
    }
  } catch (error) {
    if (hasCode(error, "not_found")) return undefined;
    throw error;
  }
  return Buffer.concat(chunks);
}
