/** The bridge's side of `link/direct.ts`. */
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";

/** In the abstract namespace, which is the workspace's own, like its network. */
const STDIO_ADDRESS = "\0drover-stdio";

/** Gives the service the loopback port, and then a socket for the processes' pipes, if it asks for them. */
export async function handOver(loopback: Server): Promise<void> {
  if (!process.send) return;
  const stdio = createServer().listen(STDIO_ADDRESS);
  await once(stdio, "listening");
  for (const server of [loopback, stdio]) {
    await new Promise((sent) => process.send?.("listener", server, sent));
    server.close();
  }
}

/** A socket whose other end the service has. It knows which by the ticket. */
export function dial(ticket: string): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = connect(STDIO_ADDRESS).on("error", reject);
    socket.write(ticket, (error) => (error ? reject(error) : resolve(socket)));
  });
}
