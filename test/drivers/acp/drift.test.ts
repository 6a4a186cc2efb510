import { expect, test } from "vitest";
import * as wire from "../../../drivers/acp/wire.ts";
import { driftOf, fieldsOf, schema } from "./drift.ts";

// What we send is checked too: `support.ts` gives `driftOf` every message of every test with the stand-in agent.

test.each([
  ["InitializeResponse", wire.Handshake],
  ["AgentCapabilities", wire.Handshake.shape.agentCapabilities.unwrap()],
  ["NewSessionResponse", wire.NewSession.omit({ models: true })],
  ["SessionConfigOption", wire.ConfigOption],
  ["ContentBlock", wire.ContentBlock],
  ["ToolCallUpdate", wire.ToolCall],
  ["Usage", wire.TokenCounts],
  ["PromptResponse", wire.PromptReply],
  ["RequestPermissionRequest", wire.PermissionRequest],
  ["CreateElicitationRequest", wire.ElicitationRequest],
  ["ReadTextFileRequest", wire.ReadFileRequest],
  ["WriteTextFileRequest", wire.WriteFileRequest],
  ["CreateTerminalRequest", wire.CreateTerminalRequest],
  ["TerminalOutputRequest", wire.TerminalRequest],
  ["AuthStatusResponse", wire.AuthStatus],
])("each field that we read is one of ACP's %s", (name, ours) => {
  expect(fieldsOf(schema.$defs[name])).toEqual(expect.arrayContaining(Object.keys(ours.shape)));
});

test.each([
  ["SessionUpdate", "sessionUpdate", wire.SessionUpdate],
  ["ToolCallContent", "type", wire.ToolContent],
])("each kind of %s that we read exists, with its fields", (name, tag, ours) => {
  for (const { shape } of ours.options) {
    const variant = schema.$defs[name].oneOf.find(({ properties }) => properties[tag].const === shape[tag].value);
    expect(fieldsOf(variant)).toEqual(expect.arrayContaining(Object.keys(shape)));
  }
});

test("our error codes are ACP's", () => {
  const codes = schema.$defs.ErrorCode.anyOf.map((code) => code.const);
  expect(codes).toEqual(expect.arrayContaining(Object.values(wire.ErrorCodes)));
});

test.each([
  { method: "session/prompt", params: { sessionId: "s" } },
  { method: "session/cancel", params: { sessionId: "s", reason: "none" } },
  { method: "session/steer", params: {} },
  { result: { outcome: "selected" } },
])("the check notices %j", (message) => {
  expect(driftOf(message)).toMatch(/does not fit/);
});
