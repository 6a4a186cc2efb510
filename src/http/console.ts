import { createHash, randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { FastifyInstance } from "fastify";

const ASSETS = { "main.js": "text/javascript", "styles.css": "text/css", "icon.svg": "image/svg+xml" };

interface Asset {
  readonly content: Buffer;
  readonly etag: string;
}

/** Serves the console's files. They hold no data, so they need no token. */
export function addConsoleRoutes(app: FastifyInstance): void {
  app.get("/", async (_request, reply) => {
    const nonce = randomBytes(16).toString("base64");
    reply.type("text/html; charset=utf-8").headers({
      "content-security-policy": policy(nonce),
      "cache-control": "no-store",
      "referrer-policy": "no-referrer",
      "cross-origin-opener-policy": "same-origin",
    });
    return String(await read("index.html")).replace("NONCE", nonce);
  });

  for (const [name, type] of Object.entries(ASSETS)) {
    let asset: Promise<Asset> | undefined;
    app.get(`/console/${name}`, async ({ headers }, reply) => {
      asset ??= readAsset(name);
      const { content, etag } = await asset;
      reply
        .type(`${type}; charset=utf-8`)
        .headers({ etag, "cache-control": "no-cache", "x-content-type-options": "nosniff" });
      return headers["if-none-match"] === etag ? reply.code(304).send() : content;
    });
  }
}

/** Should an agent's text ever be taken for HTML, it still could neither run nor load anything. */
function policy(nonce: string): string {
  return [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

async function readAsset(name: string): Promise<Asset> {
  const content = await read(name);
  return { content, etag: `"${createHash("sha256").update(content).digest("base64url")}"` };
}

function read(name: string): Promise<Buffer> {
  return readFile(join(createRequire(import.meta.url).resolve("agent-drover/package.json"), "../dist/console", name));
}
