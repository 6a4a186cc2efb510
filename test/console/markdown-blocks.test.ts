import { expect, test } from "vitest";
import { splitBlocks } from "../../src/console/parts/markdown-blocks.ts";

test.each([
  ["paragraphs", ["One\n\n", "Two"]],
  ["a fence with blank lines and a shorter fence in it", ["````\na\n\n```\n\nb\n````\n\n", "After"]],
  ["a fence that is still open", ["Before\n\n", "```js\na\n\nb"]],
  ["a loose list", ["1. One\n\n   More\n\n2. Two\n\n", "After"]],
  ["a link that is defined later", ["See [this].\n\n[this]: https://example.com"]],
])("cuts %s where the meaning holds", (_name, blocks) => {
  expect(splitBlocks(blocks.join("")).map(({ text }) => text)).toEqual(blocks);
});
