import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type ModelScript, startScriptedModel } from "agent-drover/testing";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scripting as codex } from "../../../drivers/codex/scripting.ts";
import { scratchDir } from "../../support/drover.ts";

/** Runs an example as a user would, against the built package, and returns what it printed. */
async function run(name: string, script?: ModelScript, args: string[] = []) {
  await using model = script && (await startScriptedModel({ script }));
  const url = model ? `${model.url}/v1` : "";
  const env = { MODEL_URL: url, MODEL: "scripted", MODEL_KEY: "made-up", CODEX_URL: url, CODEX_KEY: "made-up" };
  const example = fileURLToPath(new URL(`../../../examples/loop/${name}.mjs`, import.meta.url));
  return (await execa("node", [example, ...args], { env })).stdout;
}

/** Calls a tool, then repeats its result. */
const relay = ({ toolResults: [result] }, name: string, input: object) =>
  result ? { text: result } : { toolCalls: [{ name, input }] };

test("the bare kernel", async () => {
  expect(await run("bare-kernel")).toBe("add: allow\nThe sum is 42.");
});

test("tools and approval", async () => {
  const printed = await run("tools-and-approval", (request) => relay(request, "refund", { order: "A-17" }));
  expect(printed).toBe('Approving refund {"order":"A-17"}\nOrder A-17 is refunded.');
});

test("structured output, which is skipped without a model", async () => {
  expect(await run("structured-output", () => ({ text: '{"severity":"high","area":"billing"}' }))).toBe(
    "high: billing",
  );
  expect(await run("structured-output")).toMatch(/^Skipped/);
});

test("a large result by reference", async () => {
  const script = ({ toolResults: [found, rows] }) => {
    if (!found) return { toolCalls: [{ name: "list_orders", input: {} }] };
    const input = { ref: /orders-\d+/.exec(found)?.[0], from: 5000, count: 1 };
    return rows ? { text: rows } : { toolCalls: [{ name: "read_rows", input }] };
  };
  expect(await run("artifacts", script)).toBe("order A-5000");
});

test("modules and memory", async () => {
  const script = ({ messages, text }) => ({ text: messages.length > 2 ? text : "o".repeat(300) });
  expect(await run("modules-and-memory", script)).toMatch(
    /a shop.*Skill: complaints.*customer-7.*A-17 came broken\.\s+o{200}\s+Which order/s,
  );
});

test("a stream as server-sent events", async () => {
  expect(await run("stream-and-audit", () => ({ text: "Hello." }))).toBe(
    'event: text\ndata: "Hello."\n\nevent: end\ndata: "completed"\n\n',
  );
});

test("a sub-agent as a tool", async () => {
  const script = (request) =>
    request.tools.length ? relay(request, "translate", { text: "good morning" }) : { text: "bonjour" };
  expect(await run("sub-agent", script)).toBe("bonjour");
});

test("handing a task to Codex", async () => {
  const [project, data] = [await scratchDir(), await scratchDir()];
  const script = (request) => {
    if (request.dialect === "chat") return relay(request, "codex", { task: "Add NOTES.md." });
    return request.toolResults.length ? { text: "Added." } : { toolCalls: [codex.calls.exec("echo notes > NOTES.md")] };
  };
  expect(await run("hand-to-codex", script, [project, data])).toBe("Added.");
  expect(await readFile(join(project, "NOTES.md"), "utf8")).toBe("notes\n");
});
