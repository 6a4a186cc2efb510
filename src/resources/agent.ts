import { z } from "zod";
import { ApprovalPolicy, Budget } from "../policy/index.ts";
import { ProjectConfig } from "../port/context.ts";
import { AgentTool, McpServers } from "../tools/settings.ts";
import {
  ById,
  Id,
  Label,
  labelFields,
  labelPatchFields,
  listFields,
  patchFields,
  resourceFields,
  Text,
} from "./common.ts";
import { ApiKey } from "./credential.ts";
import { NewWorkspace } from "./workspace.ts";

const MAX_TIMEOUT_MS = 7 * 24 * 60 * 60 * 1000;

const Milliseconds = z.int().min(1).max(MAX_TIMEOUT_MS);

export const Timeouts = z.strictObject({
  decisionMs: Milliseconds.optional().describe("How long a card waits for a person. Default: 10 minutes."),
  silenceMs: Milliseconds.optional().describe("How long the runtime may send nothing. Default: 15 minutes."),
  toolSilenceMs: Milliseconds.optional().describe("The same, while a tool runs. Default: 30 minutes."),
});
export type Timeouts = z.infer<typeof Timeouts>;

const BaseUrl = z
  .url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" })
  .max(2048)
  .refine((url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url), "must hold no user name, password, query or fragment")
  .overwrite((url) => url.replace(/\/+$/, "").replace(/(\/v1)+$/, "/v1"))
  .describe("What the vendor's own SDK would take.");

/** What a turn, a thread and an agent can each choose. The turn's choice beats the thread's, which beats the agent's. */
export const modelFields = {
  model: z.string().trim().pipe(Label).optional(),
  effort: z.string().trim().pipe(Label).optional().describe("A reasoning effort from the model's catalog entry."),
};

/** What an agent sets for all its turns, and a turn may set for itself. */
export const conductFields = {
  budget: Budget.optional(),
  canAsk: z.boolean().optional().describe("False where nobody can answer: what would be asked is refused at once."),
  onHistoryLost: z
    .enum(["replay", "fail"])
    .optional()
    .describe("If the native session is gone: go on from the stored transcript (the default), or fail the turn."),
};

export const AgentConfig = z.object({
  ...modelFields,
  ...conductFields,
  baseUrl: BaseUrl.optional(),
  instructions: Text.optional().describe("Standing instructions, added to the runtime's own."),
  permissionMode: Label.optional().describe("What is asked: an id from the runtime's own menu."),
  approvals: ApprovalPolicy.optional(),
  projectConfig: ProjectConfig.optional(),
  tools: z.array(AgentTool).max(512).optional(),
  guards: z.array(Label).max(64).optional().describe("Names of registered input guards, run in order."),
  timeouts: Timeouts.optional(),
});
export type AgentConfig = z.infer<typeof AgentConfig>;

const accessFields = {
  credentialId: Id.optional(),
  apiKey: ApiKey.optional(),
  mcpServers: McpServers.optional(),
};

/** Loose, because any other field is a setting of the runtime's own, which its driver checks. */
export const NewAgent = z
  .looseObject({
    ...labelFields,
    ...AgentConfig.shape,
    ...accessFields,
    runtime: Label,
    workspaceId: Id.optional(),
    workspace: NewWorkspace.optional().describe("A new workspace. With neither field, the agent gets an empty one."),
  })
  .refine((agent) => !(agent.workspace && agent.workspaceId), "Give workspace or workspaceId, not both");
export type NewAgent = z.infer<typeof NewAgent>;

export const AgentPatch = z.looseObject({
  ...ById.shape,
  ...labelPatchFields,
  ...patchFields({ ...AgentConfig.shape, ...accessFields }),
});
export type AgentPatch = z.infer<typeof AgentPatch>;

export const AgentQuery = z.strictObject({ ...listFields, runtime: Label.optional(), workspaceId: Id.optional() });
export type AgentQuery = z.infer<typeof AgentQuery>;

export const AgentRecord = z.object({
  ...resourceFields,
  ...AgentConfig.shape,
  runtime: z.string(),
  workspaceId: z.string(),
  credentialId: z.string().optional(),
  mcpServers: McpServers.optional().describe("Without their headers."),
  settings: z.record(z.string(), z.unknown()).describe("The fields that are the runtime's own."),
});
export type AgentRecord = z.infer<typeof AgentRecord>;
