import fc from "fast-check";
import { expect, test } from "vitest";
import { admit } from "../../../src/workspace/network/admit.ts";
import { companyProxy } from "../../../src/workspace/network/company-proxy.ts";
import { endpointOf, matches, parseHostRule, scopeOf } from "../../../src/workspace/network/policy.ts";

/** Nothing here opens a connection or looks a name up. */
function around(...addresses) {
  const asked = [];
  const lookup = async (host) => asked.push(host) && addresses.map((address) => ({ address, family: 4 }));
  return { asked, lookup, ownAddresses: () => ["203.0.113.9"], proxied: () => false };
}
const at = (host, port = 443) => ({ host, port });

test.each([
  ["local", ["127.8.0.1", "0.0.0.0", "169.254.169.254", "100.100.100.200", "::1", "::", "fe80::1", "fd00:ec2::254"]],
  ["private", ["10.1.2.3", "172.31.0.1", "192.168.0.1", "100.64.0.1", "fc00::1", "2002:7f00:1::"]],
  ["public", ["203.0.113.1", "172.32.0.1", "2001:db8::1"]],
])("addresses are judged %s", (scope, addresses) => {
  expect(addresses.filter((address) => scopeOf(address) !== scope)).toEqual([]);
});

test("an IPv4 address has one scope in every spelling", () => {
  const first = fc.oneof(fc.constantFrom(0, 10, 100, 127, 169, 172, 192), fc.nat(255));
  const property = fc.property(first, fc.nat(2 ** 24 - 1), (high, low) => {
    const address = [high, low >> 16, (low >> 8) & 255, low & 255].join(".");
    const number = high * 2 ** 24 + low;
    for (const host of [`[::ffff:${address}]`, `[64:ff9b::${address}]`, number, `0x${number.toString(16)}`]) {
      expect(scopeOf(endpointOf(new URL(`http://${host}`)).host)).toBe(scopeOf(address));
    }
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ["Example.test", at("example.test"), true],
  ["https://example.test/", at("example.test", 80), true],
  ["example.test", at("a.example.test"), false],
  ["example.test:8080", at("example.test"), false],
  ["*.example.test", at("a.b.example.test"), true],
  ["*.example.test", at("badexample.test"), false],
])("the rule %s for %o gives %s", (rule, endpoint, expected) => {
  expect(matches(parseHostRule(rule), endpoint)).toBe(expected);
});

test("what is no host is no rule", () => {
  expect(["", "*", "a b", "a.test/path", "u@a.test", "a.test:70000"].filter(parseHostRule)).toEqual([]);
});

test("public dials only the public addresses of a name, and never the machine's own", async () => {
  const mixed = await admit("public", at("a.test"), around("10.0.0.1", "203.0.113.1", "203.0.113.9"));
  expect(mixed.destination.addresses).toEqual([{ address: "203.0.113.1", family: 4 }]);
  expect(await admit("public", at("a.test"), around("169.254.169.254"))).toHaveProperty("refusal");
  const mapped = (address) => admit("public", endpointOf(new URL(`http://[::ffff:${address}]`)), around());
  expect(await mapped("203.0.113.9")).toHaveProperty("refusal");
  expect(await mapped("203.0.113.1")).toHaveProperty("destination");
});

test("a listed name may be private but not local, and an unlisted one is not looked up", async () => {
  const list = [parseHostRule("a.test")];
  expect(await admit(list, at("a.test"), around("10.0.0.1"))).toHaveProperty("destination");
  expect(await admit(list, at("a.test"), around("127.0.0.1"))).toHaveProperty("refusal");
  const surroundings = around("203.0.113.1");
  expect(await admit(list, at("data.b.test"), surroundings)).toHaveProperty("refusal");
  expect(surroundings.asked).toEqual([]);
});

test("the company's proxy serves all but the machine itself and what NO_PROXY names", () => {
  const env = { HTTPS_PROXY: "proxy.test:3128", no_proxy: "corp.test, 10.0.0.0/8" };
  const hosts = ["a.test", "corp.test", "git.corp.test", "10.2.3.4", "192.168.0.1", "localhost", "127.0.0.1"];
  expect(hosts.filter((host) => companyProxy(at(host), "https", env))).toEqual(["a.test", "192.168.0.1"]);
  expect(companyProxy(at("a.test"), "http", env)).toBeUndefined();
  expect(() => companyProxy(at("a.test"), "http", { ALL_PROXY: "socks5://proxy.test" })).toThrow("must be an http");
});
