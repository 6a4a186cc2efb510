import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { startScriptedModel } from "agent-drover/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { loopScripting } from "../../../drivers/loop/scripting.ts";
import { deferred } from "../../../src/port/deferred.ts";
import { scratchDir } from "../../support/drover.ts";
import { serve as spawnService, TOKEN } from "../../support/serve.ts";

const append = (word: string) => ({ name: "exec", input: { command: `echo ${word} >> log` } });

async function serve(dataDir: string) {
  const { url, stop: kill } = await spawnService(["--data", dataDir]);

  async function call(path: string, body?: object) {
    const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
    const response = await fetch(
      `${url}/v1${path}`,
      body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers },
    );
    expect(response.status, await response.clone().text()).toBeLessThan(300);
    return response.json();
  }
  const pending = () =>
    vi.waitUntil(async () => (await call("/decisions?status=pending")).items[0], { timeout: 30_000, interval: 20 });
  return { call, pending, kill };
}

async function begin(script, settings = {}) {
  const [dataDir, directory] = [await scratchDir(), await scratchDir()];
  const model = await startScriptedModel({ script });
  onTestFinished(() => model.close());
  const service = await serve(dataDir);
  const agent = await service.call("/agents", {
    ...loopScripting.agent(model.url),
    workspace: { directory },
    ...settings,
  });
  const thread = await service.call("/threads", { agentId: agent.id });
  const turn = await service.call(`/threads/${thread.id}/turns`, { prompt: "Write the log." });
  return { service, dataDir, model, thread, turn, log: () => readFile(join(directory, "log"), "utf8") };
}

test("a service killed with an approval pending resumes the turn, and runs no tool twice", async () => {
  const { service, dataDir, model, turn, log } = await begin(({ toolResults }) =>
    toolResults.length ? { text: "Written." } : { toolCalls: ["one", "two", "three"].map(append) },
  );
  const first = await service.pending();
  await service.call(`/decisions/${first.id}`, { approve: true });
  const second = await service.pending();
  await service.call(`/turns/${turn.id}/steer`, { text: "Keep it short." });
  await service.kill();
  expect(await log()).toBe("one\n");

  const restarted = await serve(dataDir);
  expect((await restarted.pending()).id).toBe(second.id);
  await restarted.call(`/decisions/${second.id}`, { approve: true });
  await restarted.call(`/decisions/${(await restarted.pending()).id}`, { approve: false });

  const { messages, ...result } = await restarted.call(`/turns/${turn.id}?wait=30`);
  expect(result).toMatchObject({ status: "completed", text: "Written.", usage: { inputTokens: 200 } });
  const endings = messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool-result");
  expect(endings.map(({ status }) => status)).toEqual(["completed", "completed", "rejected"]);
  expect(await log()).toBe("one\ntwo\n");
  expect(model.requests).toHaveLength(2);
  expect(model.requests[1].messages.at(-1).text).toBe("Keep it short.");
});

test("a service killed in a model call interrupts the turn, and the thread remembers what its tools did", async () => {
  const thinking = deferred();
  const { service, dataDir, model, thread, turn, log } = await begin(
    ({ prompt, toolResults }) => {
      if (prompt.includes("Go on.")) return { text: "Resumed." };
      if (toolResults.length === 0) return { toolCalls: [append("one")] };
      thinking.resolve();
      return new Promise(() => {});
    },
    { approvals: "allow" },
  );
  await thinking.promise;
  await service.kill();

  const restarted = await serve(dataDir);
  expect(await restarted.call(`/turns/${turn.id}?wait=30`)).toMatchObject({ status: "interrupted" });
  const next = await restarted.call(`/threads/${thread.id}/turns`, { prompt: "Go on." });
  expect(await restarted.call(`/turns/${next.id}?wait=30`)).toMatchObject({ text: "Resumed." });
  expect([model.requests.at(-1).toolResults, await log()]).toEqual([["[exit code 0]"], "one\n"]);
});
