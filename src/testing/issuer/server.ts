import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { makeCertificates } from "./certificates.ts";
import { Grants } from "./grants.ts";
import type { IssuerReply, IssuerScripting } from "./types.ts";

export interface ScriptedIssuer extends AsyncDisposable {
  /** The environment under which a Drover reaches this issuer in place of the vendor. */
  readonly env: Readonly<Record<string, string>>;
  /** Play the person and the vendor through it. */
  readonly grants: Grants;
  /** Each request as `METHOD host/path status`, in order. */
  readonly requests: readonly string[];
  /** Sets `env` in this process until it is disposed, for an embedded Drover. */
  intercept(): Disposable;
  close(): Promise<void>;
}

/**
 * Stands in for a vendor's sign-in service, on loopback. It poses as a company's TLS proxy, so the CLI runs unchanged,
 * calls the vendor's real names, and passes through the same egress rules as in production. It forwards nothing.
 */
export async function startScriptedIssuer(scripting: IssuerScripting): Promise<ScriptedIssuer> {
  const directory = await mkdtemp(join(tmpdir(), "drover-issuer-"));
  const { authorityFile, key, cert } = await makeCertificates(directory, scripting.hosts);
  const grants = new Grants(scripting.accessToken);
  const requests: string[] = [];

  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const url = new URL(request.url ?? "/", `https://${request.headers.host}`);
    const route = `${request.method} ${url.hostname}${url.pathname}`;
    const bearer = request.headers.authorization?.replace(/^Bearer /i, "");
    const body = await readBody(request);
    const reply: IssuerReply = grants.down
      ? { status: 503 }
      : (scripting.routes[route]?.({ url, body, bearer }, grants) ?? { status: 404 });
    const { status = 200 } = reply;
    requests.push(`${route} ${status}`);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply.body ?? {}));
  };
  const vendor = createSecureServer({ key, cert }, (request, response) =>
    answer(request, response).catch(() => response.destroy()),
  );

  const tunnels = new Set<Duplex>();
  const proxy = createServer((_request, response) => response.writeHead(502).end());
  proxy.on("connect", (_request, socket) => {
    tunnels.add(socket.on("error", () => {}).once("close", () => tunnels.delete(socket)));
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n", () => vendor.emit("connection", socket));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");

  const proxyUrl = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const env = { https_proxy: proxyUrl, no_proxy: "localhost", NODE_EXTRA_CA_CERTS: authorityFile };
  const close = async (): Promise<void> => {
    for (const tunnel of tunnels) tunnel.destroy();
    proxy.close().closeAllConnections();
    await rm(directory, { recursive: true, force: true });
  };
  return { env, grants, requests, intercept: () => setEnvironment(env), close, [Symbol.asyncDispose]: close };
}

async function readBody(request: IncomingMessage): Promise<Record<string, unknown>> {
  const body = await text(request);
  return body && request.headers["content-type"]?.includes("json")
    ? JSON.parse(body)
    : Object.fromEntries(new URLSearchParams(body));
}

function setEnvironment(env: Record<string, string>): Disposable {
  const before = Object.keys(env).map((name) => [name, process.env[name]] as const);
  Object.assign(process.env, env);
  return {
    [Symbol.dispose]: () => {
      for (const [name, value] of before) {
        if (value === undefined) delete process.env[name];
        else process.env[name] = value;
      }
    },
  };
}
