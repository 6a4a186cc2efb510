import { setImmediate } from "node:timers/promises";
import { deferred } from "agent-drover/driver";
import { expect, test } from "vitest";
import { ColdStarts } from "../../../drivers/acp/cold-starts.ts";

test("a process starts alone whenever none of its agent's is up", async () => {
  const starts = new ColdStarts();
  const begun = [];
  function start(name: string, agentId = "agent") {
    const [handshake, ending] = [deferred(), new AbortController()];
    starts.run(agentId, ending.signal, () => begun.push(name) && handshake.promise).catch(() => {});
    return { ...handshake, end: () => ending.abort() };
  }
  const since = () => setImmediate().then(() => begun.splice(0));

  const [failing, abandoned, second, third, fourth] = ["a", "b", "c", "d", "e"].map((name) => start(name));
  start("stranger", "other agent");
  expect(await since()).toEqual(["a", "stranger"]);
  abandoned.end();
  failing.reject(new Error("It did not start."));
  expect(await since()).toEqual(["c"]);
  second.resolve();
  expect(await since()).toEqual(["d", "e"]);

  for (const process of [second, third, fourth]) process.end();
  for (const name of ["f", "g"]) start(name);
  expect(await since()).toEqual(["f"]);
});
