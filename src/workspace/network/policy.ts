import { BlockList, isIP } from "node:net";
import { domainToASCII } from "node:url";

export interface Endpoint {
  /** A lower-case name, or an address without brackets. */
  readonly host: string;
  readonly port: number;
}

export interface HostRule {
  readonly host: string;
  /** It stands for the names below `host`. */
  readonly wildcard: boolean;
  /** Absent: any. */
  readonly port?: number;
}

/** How near to the service an address is. `local` is the machine itself and its link, where clouds keep their metadata. */
export type Scope = "public" | "private" | "local";

const LOCAL = subnets(
  ...["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3", "::/96", "fe80::/10", "ff00::/8"],
  // The metadata and host services of Alibaba, Azure, Oracle, AWS and Google that lie outside those ranges.
  ...["100.100.100.200/32", "168.63.129.16/32", "192.0.0.0/24", "fd00:ec2::/32", "fd20:ce::254/128"],
);
const PRIVATE = subnets(
  ...["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15"],
  // Teredo and 6to4 carry an IPv4 address, which may be any of the above.
  ...["2001::/32", "2002::/16"],
);
const GLOBAL_UNICAST = subnets("2000::/3");
/** IPv4 addresses in IPv6 form, mapped or behind NAT64, as a URL spells them. */
const EMBEDDED_IPV4 = /^(?:::ffff|64:ff9b:):([\da-f]{1,4}):([\da-f]{1,4})$/;

export function scopeOf(address: string): Scope {
  const family = isIP(address) === 4 ? "ipv4" : "ipv6";
  const canonical = canonicalHost(address);
  if (canonical === undefined) return "local";
  const [, high, low = ""] = EMBEDDED_IPV4.exec(canonical) ?? [];
  if (high) return scopeOf(Buffer.from(high.padStart(4, "0") + low.padStart(4, "0"), "hex").join("."));
  if (LOCAL.check(address, family)) return "local";
  if (PRIVATE.check(address, family)) return "private";
  return family === "ipv4" || GLOBAL_UNICAST.check(address, family) ? "public" : "private";
}

/** Takes a host as people write it: in any case, with a port, or as a URL without a path. */
export function parseHostRule(text: string): HostRule | undefined {
  const bare = text.trim().replace(/^https?:\/\/|\/$/gi, "");
  const [, wildcard, name = "", port] =
    isIP(bare) === 6 ? ["", "", bare] : (/^(\*?\.)?(\[[\da-f:.]+\]|[^\s:/@*?#,]+)(?::(\d{1,5}))?$/i.exec(bare) ?? []);
  const host = canonicalHost(name);
  if (host === undefined || Number(port) > 65535 || (wildcard && isIP(host))) return undefined;
  return { host, wildcard: Boolean(wildcard), port: port === undefined ? undefined : Number(port) };
}

export function matches(rule: HostRule, { host, port }: Endpoint): boolean {
  return (rule.port ?? port) === port && (rule.wildcard ? host.endsWith(`.${rule.host}`) : host === rule.host);
}

export function endpointOf(url: URL): Endpoint {
  return { host: canonicalHost(url.hostname) ?? "", port: Number(url.port || (url.protocol === "https:" ? 443 : 80)) };
}

export function authorityOf({ host, port }: Endpoint): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

/** One spelling for each host, so that `0x7f.1` is judged as `127.0.0.1`. */
function canonicalHost(name: string): string | undefined {
  return domainToASCII(isIP(name) === 6 ? `[${name}]` : name).replace(/^\[|\]$|\.$/g, "") || undefined;
}

export function subnets(...ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [address = "", prefix] of ranges.map((range) => range.split("/"))) {
    list.addSubnet(address, Number(prefix), isIP(address) === 4 ? "ipv4" : "ipv6");
  }
  return list;
}
