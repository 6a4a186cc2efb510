import { expect, test } from "vitest";
import { z } from "zod";
import { failureKindOfMessage, listOf, parseJson, readFileIfPresent, removeAll } from "../../src/driver.ts";
import { useRig } from "../workspace/support.ts";

const rig = useRig();

test.each([
  ["This model's maximum context length is 8192 tokens.", "context_overflow"],
  ["The input token count (2000000) exceeds the maximum number of tokens allowed", "context_overflow"],
  ["Rate limit reached: too many tokens per minute", "rate_limited"],
  ["Incorrect API key provided", "auth_required"],
  ["The server had an error", undefined],
])("%s is %s", (message, kind) => expect(failureKindOfMessage(message)).toBe(kind));

test("a list keeps the items that it knows", () => {
  expect(listOf(z.number()).parse([1, "two", null, 3])).toEqual([1, 3]);
});

test("a missing file is no error, and a large one is", async () => {
  const workspace = await rig.open({ backend: "host" });
  const path = `${workspace.root}/note`;
  await workspace.files.write(path, "hello");
  expect(String(await readFileIfPresent(workspace, path))).toBe("hello");
  await expect(readFileIfPresent(workspace, path, 4)).rejects.toMatchObject({ code: "too_large" });
  await removeAll(workspace, workspace.root, ["note", "absent"]);
  expect(await readFileIfPresent(workspace, path)).toBeUndefined();
});

test("JSON is read past a byte-order mark, and what does not fit is nothing", () => {
  const texts = [Buffer.from("\uFEFF1"), '"1"', "{", undefined];
  expect(texts.map((text) => parseJson(text, z.number()))).toEqual([1, undefined, undefined, undefined]);
});
