import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { apiReference } from "../../scripts/api-reference.mjs";
import { flagOf, SETTINGS } from "../../src/config/settings.ts";
import { openApiDocument } from "../../src/http/openapi.ts";
import { ErrorCode } from "../../src/port/errors.ts";
import { StreamEvent } from "../../src/port/events.ts";
import { docs, pages, read, root } from "./manual.ts";

const asJson = (value) => `${JSON.stringify(value, null, 2)}\n`;

// `npm run generate` writes them anew.
test("the generated files are those of today's definitions", async () => {
  const [document, events] = [openApiDocument(), z.toJSONSchema(StreamEvent, { io: "input" })];
  await expect(asJson(document)).toMatchFileSnapshot(join(root, "schema/openapi.json"));
  await expect(asJson(events)).toMatchFileSnapshot(join(root, "schema/events.schema.json"));
  await expect(apiReference(document, events)).toMatchFileSnapshot(join(root, "docs/api.md"));
});

test("the manual has every setting and every error code", () => {
  const settings = Object.entries(SETTINGS).map(([name, { kind }]) => (kind === "secret" ? name : flagOf(name)));
  expect(settings.filter((name) => !read("docs/operating.md").includes(`\`${name}\``))).toEqual([]);
  expect(ErrorCode.options.filter((code) => !read("docs/errors.md").includes(`\`${code}\``))).toEqual([]);
});

test("every link in the manual leads to a file and a heading, and the README lists every page", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
  expect(docs.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("the page of exports lists each entry point's values, and no others", async () => {
  const sections = read("docs/exports.md").split(/^## /m).slice(1);
  const listed = sections.map((section) => [
    section.split("\n")[0],
    section
      .match(/^\| `.+?\|/gm)
      .join()
      .match(/\w+/g)
      .sort(),
  ]);
  const entries = Object.entries(JSON.parse(read("package.json")).exports).filter(([, entry]) => entry.default);
  const exported = entries.map(async ([path, entry]) => [
    join("agent-drover", path),
    Object.keys(await import(join(root, entry["drover-source"]))).sort(),
  ]);
  expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(await Promise.all(exported)));
});
