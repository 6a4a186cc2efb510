import { posix } from "node:path";
import type { ReadTextFileResponse, WriteTextFileResponse } from "@agentclientprotocol/sdk";
import { messageOf, RpcError, readFileIfPresent } from "agent-drover/driver";
import type { z } from "zod";
import { ErrorCodes, type ReadFileRequest, type WriteFileRequest } from "../wire.ts";
import { type ClientRequest, clearAction } from "./action.ts";

/** The agent could read the file by itself, so a read is neither asked about nor reported. */
export async function readTextFile(
  { session }: ClientRequest,
  { path, line = 1, limit = Number.POSITIVE_INFINITY }: z.infer<typeof ReadFileRequest>,
): Promise<ReadTextFileResponse> {
  const { workspace } = session.thread.agent;
  const text = (await readFileIfPresent(workspace, posix.resolve(workspace.root, path)))?.toString();
  if (text === undefined) throw new RpcError(ErrorCodes.notFound, `Resource not found: ${path}`);
  const first = Math.max(line, 1) - 1;
  return {
    content: text
      .split(/(?<=\n)/)
      .slice(first, first + limit)
      .join(""),
  };
}

export async function writeTextFile(
  request: ClientRequest,
  params: z.infer<typeof WriteFileRequest>,
): Promise<WriteTextFileResponse> {
  const { workspace } = request.session.thread.agent;
  const [path, newText] = [posix.resolve(workspace.root, params.path), params.content];
  const oldText = (await readFileIfPresent(workspace, path))?.toString();
  const { finish } = await clearAction(
    request,
    { kind: "edit", content: [{ type: "diff", path, oldText, newText }] },
    path,
  );
  try {
    await workspace.files.write(path, newText, { followLink: true });
  } catch (error) {
    finish({ status: "failed", content: [{ type: "content", content: { type: "text", text: messageOf(error) } }] });
    throw error;
  }
  finish({ status: "completed" });
  return {};
}
