import type { Dependency } from "agent-drover/driver";
import pins from "#pins" with { type: "json" };

const version = pins["claude-code"];

export const dependency: Dependency = {
  id: "claude-code",
  command: "claude",
  version,
  packageFor: ({ os, arch }) => ({ spec: `@anthropic-ai/claude-code-${os}-${arch}@${version}`, executable: "claude" }),
};
