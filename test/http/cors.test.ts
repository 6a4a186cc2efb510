import { expect, test } from "vitest";
import { startPuppetShow, TOKEN } from "../support/puppet.ts";

const APP = "https://app.example.com";

test("only named origins are let in: to replies, errors and streams", async () => {
  const { embedded, exchange, url: closed } = await startPuppetShow({ transport: "http" });
  const { url } = await embedded.listen({ token: TOKEN, corsOrigins: [`${APP}/`] });
  const [turn] = await exchange("hi", "hello");
  const allowed = async (address, origin, init = {}) => {
    const response = await fetch(address, {
      ...init,
      headers: { origin, authorization: `Bearer ${TOKEN}`, ...init.headers },
    });
    await response.arrayBuffer();
    return [response.status, response.headers.get("access-control-allow-origin")];
  };
  const preflight = { method: "OPTIONS", headers: { authorization: "", "access-control-request-method": "PATCH" } };
  expect(await allowed(`${url}/v1/threads/x`, APP, preflight)).toEqual([204, APP]);
  expect(await allowed(`${url}/v1/threads`, APP, { headers: { authorization: "" } })).toEqual([401, APP]);
  expect(await allowed(`${url}/v1/turns/${turn.id}/events`, APP)).toEqual([200, APP]);
  expect(await allowed(`${url}/v1/threads`, "https://other.example.com")).toEqual([200, null]);
  expect(await allowed(`${closed}/v1/threads`, APP)).toEqual([200, null]);
  for (const origin of ["*", "https://*.example.com", `${APP}/chat`, "app.example.com"])
    await expect(embedded.listen({ token: TOKEN, corsOrigins: [origin] })).rejects.toThrow(/corsOrigins takes origins/);
});
