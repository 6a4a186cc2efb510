import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { builtinDrivers, demoScriptings } from "../../src/builtin-drivers.ts";
import { CAPABILITY_NAMES } from "../../src/port/registry.ts";
import { word } from "../../src/testing/conformance/checks.ts";
import { startDrover } from "../support/drover.ts";
import { useStage } from "../support/stage.ts";

const stages = Object.keys(demoScriptings).map((runtime) => [runtime, useStage(runtime)]);

/** The page must hold this table, which is found by its first heading. `vitest -u` writes it. */
async function expectTable(page, [heading, ...rows]) {
  const path = fileURLToPath(new URL(`../../docs/${page}`, import.meta.url));
  const line = (cells) => `| ${cells.join(" | ")} |\n`;
  const table = [line(heading), `${"|---".repeat(heading.length)}|\n`, ...rows.map(line)].join("");
  const [text, old] = [await readFile(path, "utf8"), new RegExp(`^\\| ${heading[0]} \\|.*\\n(\\|.*\\n)*`, "m")];
  expect(text).toMatch(old);
  await expect(text.replace(old, () => table)).toMatchFileSnapshot(path);
}

test("the table of capabilities is the registry's", async () => {
  const runtimes = await (await startDrover()).listRuntimes();
  const row = (name) => [
    `\`${name}\``,
    ...runtimes.map(({ capabilities }) => (capabilities.includes(name) ? "yes" : "no")),
  ];
  await expectTable("controls.md", [
    ["Capability", ...runtimes.map(({ id }) => `\`${id}\``)],
    ...CAPABILITY_NAMES.map(row),
  ]);
});

const ACTIONS = {
  "`ls`": ({ exec }) => exec("ls"),
  "Write in the project": ({ write }) => write(`/workspace/${word()}.txt`, "a\n"),
  "`touch`": ({ exec }) => exec(`touch ${word()}`),
  "`node -e 1`": ({ exec }) => exec("node -e 1"),
  "Write elsewhere": ({ write }) => write(`/tmp/${word()}.txt`, "a\n"),
};

async function outcomes(stage, thread) {
  const cells = [];
  for (const action of Object.values(ACTIONS)) {
    const run = await stage.complete(thread, stage.play(action(stage.calls)));
    const ran = run.calls().some(({ status }) => status === "completed");
    cells.push(ran ? "runs" : run.all("tool_approval_request").length > 0 ? "asks" : "refused");
  }
  return cells;
}

test("the table of what each mode asks is what the runtimes do", { timeout: 180_000 }, async () => {
  const rows = [];
  for (const [runtime, begin] of stages) {
    const stage = await begin();
    const thread = await stage.newThread({ approvals: "deny", tools: [] });
    const { modes, defaultId } = builtinDrivers.find((driver) => driver.runtime === runtime).modes.menu;
    for (const { id } of modes) {
      await thread.update({ permissionMode: id });
      rows.push([
        `\`${runtime}\``,
        `\`${id}\`${id === defaultId ? " (default)" : ""}`,
        ...(await outcomes(stage, thread)),
      ]);
    }
    await thread.update({ permissionMode: stage.scripting.unaskedMode, planMode: true });
    rows.push([
      `\`${runtime}\``,
      `plan mode, with \`${stage.scripting.unaskedMode}\``,
      ...(await outcomes(stage, thread)),
    ]);
  }
  await expectTable("approvals.md", [["Runtime", "Mode", ...Object.keys(ACTIONS)], ...rows]);
});
