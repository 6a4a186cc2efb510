import { isIP } from "node:net";
import { type Endpoint, matches, parseHostRule, scopeOf, subnets } from "./policy.ts";

/** The proxy that the service's own environment names for an endpoint. The machine itself is always reached directly. */
export function companyProxy(endpoint: Endpoint, scheme: "http" | "https", env = process.env): URL | undefined {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const proxy = (read(`${scheme}_proxy`) ?? read("all_proxy"))?.trim();
  if (!proxy || endpoint.host === "localhost" || (isIP(endpoint.host) && scopeOf(endpoint.host) === "local")) return;
  if ((read("no_proxy") ?? "").split(/[\s,]+/).some((entry) => exempts(entry, endpoint))) return;
  const text = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text)) {
    throw new Error(`${scheme.toUpperCase()}_PROXY or ALL_PROXY must be an http:// or https:// URL`);
  }
  return new URL(text);
}

export function proxyAuthorization({ username, password }: URL): Record<string, string> {
  if (!username) return {};
  const pair = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return { "proxy-authorization": `Basic ${Buffer.from(pair).toString("base64")}` };
}

/** As curl reads NO_PROXY: a name also stands for those below it, and an address may be a range. */
function exempts(entry: string, endpoint: Endpoint): boolean {
  if (entry === "*") return true;
  const [, network = "", prefix] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  const family = isIP(network);
  if (family) {
    if (family !== isIP(endpoint.host) || Number(prefix) > (family === 4 ? 32 : 128)) return false;
    return subnets(entry).check(endpoint.host, family === 4 ? "ipv4" : "ipv6");
  }
  const rule = parseHostRule(entry);
  return rule !== undefined && [true, false].some((wildcard) => matches({ ...rule, wildcard }, endpoint));
}
