/** What the manual's snippets use without importing or defining it. */

import type * as agUi from "@ag-ui/client";
import type * as react from "@ai-sdk/react";
import type * as library from "agent-drover";
import type * as client from "agent-drover/client";
import type * as kit from "agent-drover/driver";
import type * as loop from "agent-drover/loop";
import type * as testing from "agent-drover/testing";
import type * as ai from "ai";
import type * as zod from "zod";

declare global {
  const { createDrover, defineTool, toolResult }: typeof library;
  const { connectRpc }: typeof kit;
  const { LoopAgent }: typeof loop;
  const { startScriptedIssuer }: typeof testing;
  const { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses }: typeof ai;
  const { lastAssistantMessageIsCompleteWithToolCalls }: typeof ai;
  const { useChat }: typeof react;
  const { HttpAgent }: typeof agUi;
  const { z }: typeof zod;
  type AgentScripting = testing.AgentScripting;

  const drover: library.EmbeddedDrover;
  const workspace: library.Workspace;
  const agent: library.Agent;
  const thread: library.Thread;
  const turn: library.Turn;
  const event: library.EventOf<"user_input_request">;

  const apiKey: string, nextKey: string, gitToken: string, token: string, url: string, dataDir: string;
  const threadId: string, credentialId: string, interruptId: string, branch: string, log: string;
  const rows: string[];
  const findOrder: library.Tool, refund: library.Tool;
  const orders: { find(actor: string | undefined, number: string): string; refund(amount: number, to: string): string };
  const model: loop.AgentOptions["model"];
  const driver: kit.Driver;
  const scripting: testing.AgentScripting;
  const issuerScripting: testing.IssuerScripting;
  function askForCode(): Promise<string>;
  function notify(event: library.StoredEvent): void;
  function render(messages: readonly client.ChatMessage[]): void;
  function yourSession(request: Request): Promise<{ threadId: string; userId: string }>;

  const input: kit.PromptInput;
  const dependency: kit.Dependency;
  const DEFAULT_URL: string;
  const { onNotification, onRequest }: kit.RpcOptions;
}
