import { z } from "zod";
import { CommandCall } from "../port/controls.ts";
import { ErrorInfo } from "../port/errors.ts";
import { Notice, StopReason, TurnEnding, TurnKind } from "../port/events.ts";
import { JsonObject } from "../port/json.ts";
import { Message } from "../port/messages.ts";
import { Usage } from "../port/usage.ts";
import { TurnSurface } from "../tools/identity.ts";
import { conductFields, modelFields } from "./agent.ts";
import { ById, Label, Metadata, pageFields, Text } from "./common.ts";

const MAX_FILE_BYTES = 20 * 1024 * 1024;

const Base64 = z
  .string()
  .max(Math.ceil(MAX_FILE_BYTES / 3) * 4 * 1.05, "must be at most 20 MiB once decoded")
  .overwrite((text) => text.replace(/^data:[^,]{0,200},|\s+/g, ""))
  .regex(/^[A-Za-z\d+/]+={0,2}$/, "must be base64");

const Image = z.strictObject({
  mimeType: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]),
  base64: Base64,
});

const FileName = Label.max(200).regex(/^(?!\.\.?$)[^/]+$/, "must be a file's name, without directories");

export const Attachment = z
  .union([
    z.strictObject({ name: FileName, text: Text }),
    z.strictObject({ name: FileName, base64: Base64 }),
    z.strictObject({ path: z.string().min(1).max(4096).describe("A file that is already in the workspace.") }),
  ])
  .describe("Put into the workspace, outside the project, and named to the agent.");
export type Attachment = z.infer<typeof Attachment>;

export const Actor = Label.regex(/^(?!drover:)/, "must not start with drover:").describe(
  "Who spoke, in your own terms.",
);

export const TurnRequest = z.strictObject({
  ...modelFields,
  ...conductFields,
  ...TurnSurface.shape,
  prompt: Text.optional().describe("Literal text: it cannot run a command, inline a file or switch a mode."),
  command: CommandCall.optional().describe("A `turn` command of the runtime, in place of a prompt."),
  context: Text.optional().describe("Markdown for the agent, for this turn alone."),
  actor: Actor.optional(),
  images: z.array(Image).max(20).optional(),
  imageFallback: z
    .boolean()
    .optional()
    .describe("A runtime that takes no images gets them as files instead of failing."),
  attachments: z.array(Attachment).max(100).optional(),
  freshSession: z.boolean().optional().describe("Start a new native session that knows nothing of earlier turns."),
  outputSchema: JsonObject.optional().describe("JSON Schema. The answer is checked against it and comes as `output`."),
  metadata: Metadata.optional(),
});
export type TurnRequest = z.infer<typeof TurnRequest>;

export const NewTurn = TurnRequest.extend({
  ...ById.shape,
  whenBusy: z
    .enum(["reject", "queue", "steer"])
    .default("reject")
    .describe("While another turn runs: refuse, wait in line, or join that turn if possible and else wait in line."),
}).refine(
  ({ prompt, command, images, attachments }) =>
    command ? !prompt : Boolean(prompt?.trim() || images?.length || attachments?.length),
  { path: ["prompt"], error: "give either a prompt that is not blank, or a command" },
);
export type NewTurn = z.infer<typeof NewTurn>;

export const TurnStatus = z.enum(["queued", "running", ...TurnEnding.options]);
export type TurnStatus = z.infer<typeof TurnStatus>;

export const AcceptedTurn = z.object({
  id: z.string(),
  threadId: z.string(),
  status: TurnStatus,
  steerId: z
    .string()
    .optional()
    .describe("Set when the prompt was offered to the running turn, which `id` then names."),
});
export type AcceptedTurn = z.infer<typeof AcceptedTurn>;

export const TurnOutcome = z.object({
  text: z.string().describe("The last assistant message."),
  usage: Usage,
  stopReason: StopReason.optional(),
  output: z.unknown().optional(),
  error: ErrorInfo.optional(),
});
export type TurnOutcome = z.infer<typeof TurnOutcome>;

export const TurnSummary = z.object({
  id: z.string(),
  threadId: z.string(),
  kind: TurnKind,
  status: TurnStatus,
  ...TurnRequest.pick({ prompt: true, command: true, actor: true, metadata: true }).shape,
  ...TurnOutcome.shape,
  createdAt: z.string(),
  endedAt: z.string().optional(),
});
export type TurnSummary = z.infer<typeof TurnSummary>;

export const TurnRecord = TurnSummary.extend({
  messages: z.array(Message),
  notices: z.array(Notice),
  waitingOn: z.array(z.string()).describe("The ids of its pending decisions."),
});
export type TurnRecord = z.infer<typeof TurnRecord>;

export const TurnQuery = ById.extend({ ...pageFields, status: TurnStatus.optional() });
export type TurnQuery = z.infer<typeof TurnQuery>;

export const EventCursor = ById.extend({
  after: z.int().min(0).optional().describe("The last event's id that you have. `Last-Event-ID` means the same."),
});

export const NewSteer = ById.extend({ text: Text.regex(/\S/, "must not be blank"), actor: Actor.optional() });
export type NewSteer = z.infer<typeof NewSteer>;

export const SteerStatus = z.enum(["queued", "delivering", "accepted", "returned"]);
export type SteerStatus = z.infer<typeof SteerStatus>;

export const SteerRecord = z.object({
  id: z.string(),
  turnId: z.string(),
  status: SteerStatus,
  text: z.string(),
  actor: z.string().optional(),
  queuedTurnId: z.string().optional(),
});
export type SteerRecord = z.infer<typeof SteerRecord>;
