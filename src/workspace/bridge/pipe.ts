import { Socket } from "node:net";
import { Duplex } from "node:stream";

/**
 * The bridge's end of the pipe. Node's HTTP/2 stops reading while a write waits, so two ends that both fill the pipe
 * would wait for each other for ever. This end therefore always reads; the flow-control windows bound what piles up.
 */
export function openPipe(fd: number | undefined, onEnd: () => void): Duplex {
  const socket = fd === undefined ? undefined : new Socket({ fd });
  const [input, output] = socket ? [socket, socket] : [process.stdin, process.stdout];
  const pipe = new Duplex({
    read(): void {},
    writev(chunks, done): void {
      output.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), done);
    },
  });
  input.on("data", (chunk) => pipe.push(chunk)).once("end", onEnd);
  for (const stream of [input, output, pipe]) stream.on("error", onEnd);
  return pipe;
}
