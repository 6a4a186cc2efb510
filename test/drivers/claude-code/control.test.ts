import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { ControlChannel } from "../../../drivers/claude-code/control.ts";
import { deferred } from "../../../src/port/deferred.ts";
import { Failure } from "../../../src/port/errors.ts";
import { silentLogger as log } from "../../../src/port/log.ts";

test("requests that share an id are all withdrawn by the exit, and their answers go nowhere", async () => {
  const exited = Promise.resolve(new Failure("process_exited", "Gone."));
  const [stdin, stdout, answer] = [new PassThrough(), new PassThrough(), deferred()];
  const onRequest = vi.fn(() => answer.promise);
  const scope = { drainFirst: () => {}, close: async () => {} };
  const control = new ControlChannel({ stdin, stdout, exited }, { scope, log, onRequest });
  const request = { type: "control_request", request_id: "1", request: { subtype: "elicitation", message: "?" } };
  stdout.end(`${JSON.stringify(request)}\n`.repeat(2));
  await control.closed;
  answer.resolve({});
  await setImmediate();
  expect(onRequest.mock.calls.map(([, signal]) => signal.aborted)).toEqual([true, true]);
  expect(stdin.read()).toBeNull();
});
