import type { ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Server, Socket } from "node:net";
import { withDeadline } from "../../port/abort.ts";
import { deferred } from "../../port/deferred.ts";
import { Failure } from "../../port/errors.ts";

/** For each listener. Further ones are closed, so that one workspace cannot use up the service's descriptors. */
const MAX_CONNECTIONS = 512;
const TICKET_LENGTH = randomUUID().length;
const ARRIVAL_MS = 30_000;

/** A socket that the bridge is to connect and lend to a process. Disposing of it makes the ticket worthless. */
export interface ExpectedSocket extends Disposable {
  readonly ticket: string;
  arrival(): Promise<Socket>;
}

/**
 * Two listening sockets inside a workspace, of which the service itself takes the connections. What a CLI says, and what
 * it asks of the model, then does not pass the bridge. It needs a container on the service's own kernel.
 */
export class DirectSockets {
  readonly #loopback: Server;
  readonly #expected = new Map<string, (socket: Socket) => void>();
  /** Connections that have shown no ticket yet. */
  readonly #strangers = new Set<Socket>();

  /** Node trusts the other end of an IPC channel, so this one is closed before the workspace can run anything. */
  static from(bridge: ChildProcess): Promise<DirectSockets> {
    const servers: Server[] = [];
    const connections = new Set<Socket>();
    bridge.once("exit", () => {
      for (const server of servers) server.close();
      // One that is half open, or has unread bytes, would not close by itself.
      for (const socket of connections) socket.destroy();
    });
    return new Promise((resolve) =>
      bridge.on("message", (_message, server: Server) => {
        server.maxConnections = MAX_CONNECTIONS;
        server.on("connection", (socket) => connections.add(socket.once("close", () => connections.delete(socket))));
        // Accepting fails while the service is out of descriptors.
        servers.push(server.on("error", () => {}));
        if (bridge.exitCode !== null || bridge.signalCode !== null) server.close();
        const [loopback, stdio] = servers;
        if (!loopback || !stdio) return;
        if (bridge.connected) bridge.disconnect();
        resolve(new DirectSockets(loopback, stdio));
      }),
    );
  }

  private constructor(loopback: Server, stdio: Server) {
    this.#loopback = loopback;
    stdio.on("connection", (socket) => {
      this.#strangers.add(socket.on("error", () => {}).once("readable", () => this.#identify(socket)));
      this.#dropStrangers();
    });
  }

  /** Hands over each connection that is made to the workspace's loopback port. */
  accept(serve: (connection: Socket) => void): void {
    this.#loopback.on("connection", (socket) => {
      socket.allowHalfOpen = true;
      serve(socket.setNoDelay().on("error", () => {}));
    });
  }

  expect(): ExpectedSocket {
    const ticket = randomUUID();
    const arrived = deferred<Socket>();
    const late = (): Failure => new Failure("workspace_unavailable", "The workspace did not connect a process.");
    this.#expected.set(ticket, arrived.resolve);
    return {
      ticket,
      arrival: () => withDeadline(arrived.promise, ARRIVAL_MS, late),
      [Symbol.dispose]: () => {
        this.#expected.delete(ticket);
        this.#dropStrangers();
      },
    };
  }

  /** The bridge writes a ticket in one piece. Whatever else connects is dropped. */
  #identify(socket: Socket): void {
    const ticket = String(socket.read(TICKET_LENGTH));
    const arrive = this.#expected.get(ticket);
    this.#expected.delete(ticket);
    this.#strangers.delete(socket);
    if (arrive) arrive(socket);
    else socket.destroy();
  }

  #dropStrangers(): void {
    if (this.#expected.size > 0) return;
    for (const socket of this.#strangers) socket.destroy();
    this.#strangers.clear();
  }
}
