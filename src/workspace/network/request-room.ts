import type { ServerResponse } from "node:http";
import { DroverError } from "../../port/errors.ts";

const MAX_BYTES_IN_HAND = 256 * 2 ** 20;

/** Bounds the bytes of one workspace's model requests that the service holds at once. */
export class RequestRoom {
  #used = 0;

  /** Passes a body on, and counts it until its response closes. Throws `limit_reached` once the room is full. */
  async *hold(body: AsyncIterable<Buffer>, response: ServerResponse): AsyncGenerator<Buffer> {
    let held = 0;
    const release = (): void => {
      this.#used -= held;
      held = 0;
    };
    response.once("close", release);
    for await (const chunk of body) {
      if (response.destroyed) throw new DroverError("invalid_request", "The request was cut off.");
      held += chunk.length;
      this.#used += chunk.length;
      if (this.#used <= MAX_BYTES_IN_HAND) yield chunk;
      else {
        release();
        throw new DroverError("limit_reached", "This workspace has too many large model requests open at once.");
      }
    }
  }
}
