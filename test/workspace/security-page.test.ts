import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

test("each claim of the security page names a test that exists", () => {
  const rows = read("../../docs/security.md").match(/^\| .*(?<!\| Test) \|$/gm);
  const unbacked = rows.filter((row) => {
    const [, file, title] = /\| `([^`]+)`: "(.+)" \|$/.exec(row) ?? [];
    return !file || !read(file).includes(title);
  });
  expect(unbacked).toEqual([]);
});
