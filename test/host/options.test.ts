import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchDir, startDrover } from "../support/drover.ts";

test("a data directory that starts with ~ is in the home", async () => {
  const home = await scratchDir();
  vi.stubEnv("HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  await startDrover({ dataDir: "~/mes données" });
  expect(existsSync(join(home, "mes données/encryption-key"))).toBe(true);
});

test("a cost budget is refused where no cost is ever reported", async () => {
  const drover = await startDrover();
  const [fields, budget] = [{ runtime: "loop", baseUrl: "http://127.0.0.1:1/v1" }, { maxCostUsd: 1 }];
  const refusal = { code: "unsupported", message: expect.stringContaining("maxCostUsd") };
  await expect(drover.createAgent({ ...fields, budget })).rejects.toMatchObject(refusal);
  const agent = await drover.createAgent(fields);
  await expect(agent.update({ budget })).rejects.toMatchObject(refusal);
  await expect((await agent.createThread()).prompt("Hello", { budget })).rejects.toMatchObject(refusal);
});
