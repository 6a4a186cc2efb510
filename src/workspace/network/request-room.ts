import type { IncomingMessage, ServerResponse } from "node:http";
import { DroverError } from "../../port/errors.ts";

/** A request is held whole, to be sent again. This is above what any vendor accepts. */
const MAX_REQUEST_BYTES = 64 * 2 ** 20;
const MAX_BYTES_IN_HAND = 256 * 2 ** 20;

/** Bounds the bytes of one workspace's model requests that the service holds at once. */
export class RequestRoom {
  #used = 0;

  /** Reads a body, and counts it until its response closes. Rejects with `too_large` or `limit_reached`. */
  read(request: IncomingMessage, response: ServerResponse): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let held = 0;
    return new Promise((resolve, reject) => {
      const release = (): void => {
        request.off("data", take);
        this.#used -= held;
        held = 0;
      };
      const refuse = (...reason: ConstructorParameters<typeof DroverError>): void => {
        release();
        chunks.length = 0;
        reject(new DroverError(...reason));
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        held += chunk.length;
        this.#used += chunk.length;
        if (held > MAX_REQUEST_BYTES)
          refuse("too_large", `The message is over the limit of ${MAX_REQUEST_BYTES} bytes.`);
        else if (this.#used > MAX_BYTES_IN_HAND)
          refuse("limit_reached", "This workspace has too many large model requests open at once.");
      };
      request.on("data", take).once("end", () => resolve(Buffer.concat(chunks.splice(0))));
      response.once("close", () =>
        request.readableEnded ? release() : refuse("invalid_request", "The request was cut off."),
      );
    });
  }
}
