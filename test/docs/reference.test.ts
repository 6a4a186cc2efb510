import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { z } from "zod";
import { apiReference } from "../../scripts/api-reference.mjs";
import { flagOf, SETTINGS } from "../../src/config/settings.ts";
import { openApiDocument } from "../../src/http/openapi.ts";
import { ErrorCode } from "../../src/port/errors.ts";
import { StreamEvent } from "../../src/port/events.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));
const read = (path) => readFileSync(join(root, path), "utf8");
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

test("every link in the manual leads to a file, and the README lists every page", () => {
  const pages = readdirSync(join(root, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"));
  const broken = ["README.md", "CONTRIBUTING.md", ...pages.map((page) => `docs/${page}`)].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)]
      .filter(([, target]) => !existsSync(join(root, dirname(page), target)))
      .map(([, target]) => `${page}: ${target}`),
  );
  expect(broken).toEqual([]);
  expect(pages.filter((page) => !read("README.md").includes(`(docs/${page})`))).toEqual([]);
});
