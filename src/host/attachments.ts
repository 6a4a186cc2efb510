import { posix } from "node:path";
import type { AgentContext } from "../port/context.ts";
import type { Attachment } from "../resources/turn.ts";
import type { RunningTurn } from "./turn-run.ts";

/** Writes a turn's attachments into the agent's home, and returns the context that names them. */
export async function stageAttachments(agent: AgentContext, { id, request }: RunningTurn): Promise<string | undefined> {
  if (!request.attachments?.length) return undefined;
  const paths = await stage(agent, `${id}/files`, request.attachments);
  return `The user attached these files:\n${paths.map((path) => `- ${JSON.stringify(path)}`).join("\n")}`;
}

export function stageImages(agent: AgentContext, { id, request }: RunningTurn): Promise<string[]> {
  const files = (request.images ?? []).map(({ mimeType, base64 }) => ({ name: mimeType.replace("/", "."), base64 }));
  return stage(agent, `${id}/images`, files);
}

/** Each file gets a directory of its own, so that two of one name both keep it. */
function stage({ workspace, home }: AgentContext, folder: string, files: readonly Attachment[]): Promise<string[]> {
  return Promise.all(
    files.map(async (file, index) => {
      if ("path" in file) return posix.resolve(workspace.root, file.path);
      const path = posix.join(home, "attachments", folder, String(index + 1), file.name);
      await workspace.files.write(path, "text" in file ? file.text : Buffer.from(file.base64, "base64"));
      return path;
    }),
  );
}
