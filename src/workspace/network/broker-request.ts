import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { BrokerSpec } from "../../port/broker.ts";
import { endToEnd } from "./outbound.ts";

/** The key goes only where an endpoint expects one. Any other header might be echoed back. */
const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];
const KEY_PARAMETER = "key";
/** A server may decode these into a path other than the one that was checked. */
const DISGUISED_PATH = /%2f|%5c|%2e|%25|;/i;

export interface UpstreamRequest {
  readonly url: URL;
  readonly headers: OutgoingHttpHeaders;
  /** Whether the CLI sent its placeholder at all. */
  readonly keyed: boolean;
}

/** The request's path, with dot segments resolved, if it is one of the declared routes. */
export function declaredPath({ method, url }: IncomingMessage, routes: BrokerSpec["routes"]): string | undefined {
  const { pathname } = new URL(`http://broker${url}`);
  const declared = routes.some(({ method: allowed, path }) => {
    if (allowed !== method) return false;
    return path.endsWith("*") ? pathname.startsWith(path.slice(0, -1)) : pathname === path;
  });
  return declared && !DISGUISED_PATH.test(pathname) ? pathname : undefined;
}

/** Points a request at the endpoint, with the secret in the placeholder's stead. With no secret, the placeholder goes. */
export function upstreamRequest(
  request: IncomingMessage,
  { upstream, placeholder, secret }: { upstream: string; placeholder: string; secret: string | undefined },
): UpstreamRequest {
  const asked = new URL(`http://broker${request.url}`);
  const url = new URL(upstream);
  if (asked.pathname !== "/") url.pathname = url.pathname.replace(/\/$/, "") + asked.pathname;
  url.search = [url.search, asked.search].flatMap((search) => search.slice(1) || []).join("&");
  let keyed = url.searchParams.get(KEY_PARAMETER) === placeholder;
  if (keyed && secret === undefined) url.searchParams.delete(KEY_PARAMETER);
  else if (keyed) url.searchParams.set(KEY_PARAMETER, secret ?? "");

  // A body must be readable, to be scrubbed.
  const headers: OutgoingHttpHeaders = { ...endToEnd(request), "accept-encoding": "identity" };
  for (const name of KEY_HEADERS) {
    const value = String(headers[name] ?? "");
    const carries = value === placeholder || value.replace(/^\w+ /, "") === placeholder;
    keyed ||= carries;
    if (carries && secret !== undefined) headers[name] = value.replace(placeholder, () => secret);
    else delete headers[name];
  }
  return { url, headers, keyed };
}
