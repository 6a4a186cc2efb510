import { registerConformance } from "agent-drover/testing";
import { afterAll, describe, test } from "vitest";
import { claudeCode } from "../../drivers/claude-code/index.ts";
import { scripting as claudeCodeScripting } from "../../drivers/claude-code/scripting.ts";
import { codex } from "../../drivers/codex/index.ts";
import { scripting as codexScripting } from "../../drivers/codex/scripting.ts";
import { ON_PODMAN, TEST_ALL, useDockerClient, usePodman, withEngine } from "./engine.ts";

const SUBJECTS = [
  { driver: codex, scripting: codexScripting },
  { driver: claudeCode, scripting: claudeCodeScripting },
];

function conformance(title: string, useEngine: () => void, options = {}) {
  describe(title, () => {
    useEngine();
    for (const subject of SUBJECTS) {
      registerConformance({ ...subject, ...options, workspace: ON_PODMAN }, { describe, test, afterAll });
    }
  });
}

if (!TEST_ALL)
  withEngine("the runtimes' tools on Podman", () => conformance("podman", usePodman, { topics: ["tools"] }));

withEngine(
  "the whole conformance suite on Podman and through the docker client",
  () => {
    conformance("podman", usePodman);
    conformance("the docker client on Podman", useDockerClient);
  },
  { slow: true },
);
