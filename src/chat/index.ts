export { answerLabels } from "../questions/build.ts";
export { describeQuotaWindow, describeTool, describeUsage, revealControls, type ToolDescription } from "./describe.ts";
export { ChatFold, foldChat } from "./fold.ts";
export type { ApprovalCard, Card, ChatMessage, ChatPart, QuestionCard, ToolPart } from "./message.ts";
