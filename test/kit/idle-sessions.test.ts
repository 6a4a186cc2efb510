import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { IdleSessions, MAX_IDLE_SESSIONS } from "../../src/kit/idle-sessions.ts";

test("the least recently used are closed, but not one that is in use, and a busy one is tried again later", async () => {
  const [closed, busy] = [[], new Set(["busy"])];
  const idle = new IdleSessions(async (id) => !busy.has(id) && closed.push(id) > 0);
  const visit = async (...ids) => {
    for (const id of ids) await setImmediate(idle.use(id)[Symbol.dispose]());
  };
  const crowd = (name) => Array.from({ length: MAX_IDLE_SESSIONS }, (_, index) => `${name} ${index}`);

  using _held = idle.use("held");
  await visit("held", "again", "busy", "old", "again", ...crowd("first"));
  expect(closed.slice(0, 2)).toEqual(["old", "again"]);
  expect(closed).not.toContain("busy");
  busy.clear();
  await visit(...crowd("second"));
  expect(closed).toContain("busy");
  expect(closed).not.toContain("held");
  expect(closed.filter((id) => id.startsWith("second"))).toEqual([]);
});
