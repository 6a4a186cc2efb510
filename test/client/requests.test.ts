import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { abortable } from "../../src/driver.ts";

test("many requests at once raise no warning of a leak, and closing ends them all", async () => {
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());
  const never = (_url, { signal }) => abortable(new Promise(() => {}), signal);
  const drover = connect({ url: "http://drover.invalid", token: "made-up", fetch: never });
  const list = () => drover.listAgents().catch(({ code }) => code);
  const open = Array.from({ length: 50 }, list);
  await drover.close();
  expect(new Set(await Promise.all([...open, list()]))).toEqual(new Set(["closed"]));
  expect(warn).not.toHaveBeenCalled();
});
