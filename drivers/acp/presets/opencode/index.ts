import { type Driver, Failure, type ModelOption } from "agent-drover/driver";
import { AcpCore } from "../../core.ts";
import { acpDriver } from "../../driver.ts";
import { openCodeHooks } from "./hooks.ts";
import { declaredModels, dependency, launchOpenCode } from "./launch.ts";
import { OpenCodeSettings, providerOf } from "./settings.ts";
import { viewOpenCodeTool } from "./tools.ts";

const COMPACT = { name: "compact", description: "Summarize the conversation so far", kind: "operation" } as const;

/** A process for each thread: OpenCode 1.19 shares MCP servers among the sessions of a directory. */
const standard = acpDriver(
  new AcpCore<OpenCodeSettings>({
    runtime: "opencode",
    dependency: () => dependency,
    launch: launchOpenCode,
    fingerprint: (agent, thread) => [agent.instructions, declaredModels(agent, thread), thread?.tools?.timeoutMs],
    // OpenCode 1.19 opens its database before it sets a busy time-out. So processes that create it at once fail with
    // "database is locked", and SQLite takes a like lock to recover it after a kill.
    startsAloneWhenCold: true,
    deliversInstructions: true,
    choose: (choices, { agent }) => ({ ...choices, model: choices.model && `${providerOf(agent)}/${choices.model}` }),
    // It has the command, and does not advertise it.
    commands: (advertised) => [...advertised, COMPACT],
    attach: openCodeHooks,
    viewTool: viewOpenCodeTool,
    // It answers an overflow by compacting, and reports only that this failed too.
    classify: (cause) =>
      /too large to compact/.test(cause.message)
        ? new Failure("context_overflow", cause.message, { cause })
        : undefined,
  }),
);

export const opencode: Driver<OpenCodeSettings> = {
  ...standard,
  title: "OpenCode",
  caps: { dependency, needsCredential: true, toolGate: "broker" },
  settings: OpenCodeSettings,
  planMode: { offered: async () => true },
  models: {
    async list(agent, signal): Promise<ModelOption[]> {
      const models = await standard.models.list(agent, signal);
      return models.map((model) => ({ ...model, id: model.id.slice(providerOf(agent).length + 1) }));
    },
  },
};
