import { describe } from "vitest";
import { isRoot } from "../../src/workspace/backends/storage.ts";
import { PARTS, workspaceSuite } from "./suite/index.ts";

workspaceSuite("bubblewrap", { backend: "bubblewrap" });

describe.runIf(isRoot())("as root", () => {
  const parts = [PARTS.isolation, PARTS.gitProtection];
  workspaceSuite("in another user's directory", { backend: "bubblewrap" }, { owner: 54321, parts });
});
