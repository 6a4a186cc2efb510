import type { z } from "zod";
import type { Operation } from "../operation.ts";
import type { ROUTES } from "../routes.ts";
import { agentOperations } from "./agents.ts";
import { credentialOperations } from "./credentials.ts";
import { decisionOperations } from "./decisions.ts";
import { runtimeOperations } from "./runtimes.ts";
import { serviceOperations } from "./service.ts";
import { threadOperations } from "./threads.ts";
import { tokenOperations } from "./tokens.ts";
import { turnOperations } from "./turns.ts";
import { webhookOperations } from "./webhooks.ts";
import { changeOperations } from "./workspace-changes.ts";
import { workspaceFileOperations } from "./workspace-files.ts";
import { workspaceOperations } from "./workspaces.ts";

/** All that Drover can be asked. The library, the routes, OpenAPI and the client are made from this table. */
export const operations = {
  ...workspaceOperations,
  ...workspaceFileOperations,
  ...changeOperations,
  ...credentialOperations,
  ...agentOperations,
  ...threadOperations,
  ...turnOperations,
  ...decisionOperations,
  ...tokenOperations,
  ...serviceOperations,
  ...webhookOperations,
  ...runtimeOperations,
} satisfies Record<keyof typeof ROUTES, Operation>;

type Operations = typeof operations;
export type OperationName = keyof Operations;

type NamesOf<Kind> = { [Name in OperationName]: Operations[Name]["kind"] extends Kind ? Name : never }[OperationName];
export type CallName = NamesOf<"call">;
export type FeedName = NamesOf<"feed">;
export type DownloadName = NamesOf<"download">;
export type UploadName = NamesOf<"upload">;

export type Input<Name extends OperationName> = z.input<Operations[Name]["input"]>;
export type Output<Name extends CallName | FeedName> = z.output<Operations[Name]["output"]>;

export const OPERATION_NAMES = Object.keys(operations) as readonly OperationName[];

export function isKind<Kind extends Operation["kind"]>(name: OperationName, kind: Kind): name is NamesOf<Kind> {
  return operations[name].kind === kind;
}
