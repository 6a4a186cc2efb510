import { Duplex, type Readable, type Writable } from "node:stream";
import { SESSION_WINDOW } from "./protocol.ts";

/**
 * One end of the pipe. Node's HTTP/2 stops reading while a write waits, so two ends that both fill the pipe would wait
 * for each other for ever. This end always reads. Over a socket one such end is enough; a relay in between needs two.
 */
export function joinPipe(input: Readable, output: Writable): Duplex {
  const pipe = new Duplex({
    read(): void {},
    writev(chunks, done): void {
      output.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), done);
    },
  });
  const close = (): void => void pipe.destroy();
  input.once("end", close).on("data", (chunk) => {
    pipe.push(chunk);
    // Only a peer that ignores flow control can send this much.
    if (pipe.readableLength > 2 * SESSION_WINDOW) close();
  });
  for (const stream of [input, output, pipe]) stream.on("error", close);
  return pipe;
}
