import type { IncomingMessage, ServerResponse } from "node:http";
import { DroverError } from "../port/errors.ts";

const MIB = 2 ** 20;
/** Above what any model's vendor accepts. */
const MAX_BODY_MIB = 64;

/** Bounds the bytes of request bodies that the service holds at once for someone. */
export interface RequestRoom {
  freeBytes: number;
  readonly whenFull: string;
}

export function requestRoom(mib: number, whenFull: string): RequestRoom {
  return { freeBytes: mib * MIB, whenFull };
}

/** Reads a body, which takes up each of the rooms until its response closes. Rejects with `too_large` or `limit_reached`. */
export function readBody(
  request: IncomingMessage,
  response: ServerResponse,
  rooms: readonly RequestRoom[],
): Promise<Buffer> {
  if (response.destroyed) return Promise.reject(cutOff());
  if (Number(request.headers["content-length"]) > MAX_BODY_MIB * MIB) return Promise.reject(tooLarge());
  const chunks: Buffer[] = [];
  let held = 0;
  return new Promise((resolve, reject) => {
    const release = (): void => {
      request.off("data", take);
      for (const room of rooms) room.freeBytes += held;
      held = 0;
    };
    const refuse = (error: DroverError): void => {
      release();
      chunks.length = 0;
      reject(error);
    };
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      held += chunk.length;
      for (const room of rooms) room.freeBytes -= chunk.length;
      const full = rooms.find(({ freeBytes }) => freeBytes < 0);
      if (held > MAX_BODY_MIB * MIB) refuse(tooLarge());
      else if (full) refuse(new DroverError("limit_reached", `${full.whenFull} Try again shortly.`));
    };
    request.on("data", take).once("end", () => resolve(Buffer.concat(chunks.splice(0))));
    response.once("close", () => (request.readableEnded ? release() : refuse(cutOff())));
  });
}

function cutOff(): DroverError {
  return new DroverError("invalid_request", "The request was cut off.");
}

function tooLarge(): DroverError {
  return new DroverError("too_large", `A request's body may have ${MAX_BODY_MIB} MiB at most.`);
}
