import type { IncomingMessage, RequestListener } from "node:http";
import { posix } from "node:path";
import { unescape as decode } from "node:querystring";
import { DroverError } from "../../port/errors.ts";
import { admit, surroundings } from "../network/admit.ts";
import { endpointOf } from "../network/policy.ts";
import { type Ask, Relay, type Reveal } from "./relay.ts";
import { replacing } from "./replacing.ts";
import type { PackageRegistry } from "./spec.ts";

const MAX_REDIRECTS = 5;
/** Below an npm registry's URL, these tell of the account. Artifactory's `auth/SCOPE` is an `.npmrc` with the secret. */
const NPM_ACCOUNT = /^(?:auth\/(?!-\/.+\.tgz$).|-\/(?:user\/|npm\/v1\/(?:tokens|user)))/is;

/** Serves a package registry, read-only. `mountUrl` stands for the registry's origin, so its paths stay as they are. */
export function registryRoute(registry: PackageRegistry, mountUrl: () => string, reveal: Reveal): RequestListener {
  const { origin } = new URL(registry.url);
  const base = basePathOf(registry);
  const access = { username: registry.kind === "pip" ? "__token__" : undefined, ...registry };
  // A Python index keeps its files beside its `simple` pages.
  const own = registry.kind === "pip" ? base.replace(/\+?simple\/$/, "") : base;
  const prefixes = [own, ...(registry.paths ?? []).map(asDirectory)];
  const isAccount = ({ pathname }: URL): boolean =>
    registry.kind === "npm" && NPM_ACCOUNT.test(posix.relative(decode(base), decode(pathname)));
  const isOwn = (url: URL): boolean =>
    url.origin === origin &&
    isPlain(url.pathname) &&
    !isAccount(url) &&
    prefixes.some((prefix) => asDirectory(url.pathname).startsWith(prefix));

  /** Registries keep their files in object stores. The token goes only to the registry's own paths. */
  async function follow(url: URL): Promise<Ask> {
    if (url.origin === origin) return { url, access: isOwn(url) ? access : undefined };
    const admission = await admit(
      "public",
      endpointOf(url),
      surroundings(url.protocol === "https:" ? "https" : "http"),
    );
    if ("destination" in admission) return { url, addresses: admission.destination.addresses };
    throw new DroverError("forbidden", `The registry redirects to ${url.host}, which is no public address.`);
  }

  return Relay.listener(reveal, async (relay) => {
    const { method, url: target = "/" } = relay.request;
    // For an address from a lock file, npm 10 puts the registry's whole URL before its path.
    let url = new URL(origin + (target.startsWith(base + base.slice(1)) ? target.slice(base.length - 1) : target));
    if ((method !== "GET" && method !== "HEAD") || !isOwn(url)) {
      throw new DroverError("forbidden", `Only reading packages from ${origin}${own} is forwarded.`);
    }
    let reply = await relay.ask({ url, access });
    for (let hops = 0; isRedirect(reply) && hops < MAX_REDIRECTS; hops += 1) {
      url = new URL(reply.resume().headers.location ?? "", url);
      reply = await relay.ask(await follow(url));
    }
    const links = { [`${origin}/`]: `${mountUrl()}/`, 'href="/': `href="${mountUrl()}/` };
    const isIndex = /json|html/.test(reply.headers["content-type"] ?? "") && !reply.headers["content-encoding"];
    await relay.answer(reply, isIndex ? (body) => replacing(body, links) : undefined);
  });
}

export function basePathOf({ url }: PackageRegistry): string {
  return asDirectory(new URL(url).pathname);
}

function asDirectory(path: string): string {
  return path.replace(/\/*$/, "/");
}

function isRedirect({ statusCode = 0, headers }: IncomingMessage): boolean {
  return statusCode >= 300 && statusCode < 400 && headers.location !== undefined;
}

/** npm escapes the slash in a scoped name. Any other disguise may become a step upwards once a server decodes it. */
function isPlain(path: string): boolean {
  return !/%2e|%5c|%25|;|(^|\/)\.\.(\/|$)/i.test(path.replace(/%2f/gi, "/"));
}
