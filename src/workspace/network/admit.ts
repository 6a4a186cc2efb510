import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { companyProxy } from "./company-proxy.ts";
import type { Destination } from "./outbound.ts";
import { type Endpoint, type HostRule, matches, scopeOf, subnets } from "./policy.ts";

export type Admission = { readonly destination: Destination } | { readonly refusal: string };

export interface Surroundings {
  lookup(host: string): Promise<LookupAddress[]>;
  /** The machine's own addresses, of which one may be public. */
  ownAddresses(): string[];
  proxied(endpoint: Endpoint): boolean;
}

export function surroundings(scheme: "http" | "https"): Surroundings {
  return {
    lookup: (host) => lookup(host, { all: true }),
    ownAddresses: () => Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address)),
    proxied: (endpoint) => companyProxy(endpoint, scheme) !== undefined,
  };
}

/**
 * Rules on one connection. A name that is not allowed is never looked up, since a look-up carries data out too. The
 * addresses that pass are the ones to dial, so a name cannot give one answer here and another later.
 */
export async function admit(
  policy: "public" | readonly HostRule[],
  endpoint: Endpoint,
  around: Surroundings,
): Promise<Admission> {
  const { host } = endpoint;
  if (policy === "public") {
    // As ranges, so that an IPv4 address also matches in its IPv6 form.
    const own = subnets(...around.ownAddresses().map((address) => `${address}/${isIP(address) === 4 ? 32 : 128}`));
    const isPublic = (address: string): boolean =>
      scopeOf(address) === "public" && !own.check(address, isIP(address) === 4 ? "ipv4" : "ipv6");
    return judge(
      endpoint,
      around,
      isPublic,
      `"public" excludes loopback, private and link-local addresses. List ${host} in "network" to allow it.`,
    );
  }
  if (!policy.some((rule) => matches(rule, endpoint))) {
    const state =
      policy.length > 0 ? "It is not in the workspace's list of hosts" : "The workspace's network is closed";
    return { refusal: `${state}. Add ${host} to the workspace's "network" setting to allow it.` };
  }
  // Whoever lists an address means it. Behind a company's proxy, only that proxy can look a name up.
  if (isIP(host) || host === "localhost" || around.proxied(endpoint)) return { destination: endpoint };
  const isRemote = (address: string): boolean => scopeOf(address) !== "local";
  return judge(
    endpoint,
    around,
    isRemote,
    'It leads to a loopback or link-local address, which "network" must list as a number.',
  );
}

async function judge(
  endpoint: Endpoint,
  around: Surroundings,
  allowed: (address: string) => boolean,
  refusal: string,
): Promise<Admission> {
  const family = isIP(endpoint.host);
  const found = family ? [{ address: endpoint.host, family }] : await around.lookup(endpoint.host);
  const addresses = found.filter(({ address }) => allowed(address));
  return addresses.length > 0 ? { destination: { ...endpoint, addresses } } : { refusal };
}
