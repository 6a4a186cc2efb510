import type { ModelOption } from "agent-drover/driver";
import type { AcpConnection, AcpSession } from "../acp/index.ts";
import { modelOptionOf } from "./translate/outcome.ts";
import { HandshakeMeta } from "./wire.ts";

/** The models and their defaults as the process found them, before any session made a choice. */
export function catalogOf({ handshake }: AcpConnection): ModelOption[] {
  const { modelState } = HandshakeMeta.parse(handshake._meta);
  return modelState?.availableModels.map((model) => modelOptionOf(model, modelState.currentModelId)) ?? [];
}

export function contextWindowOf({ connection, choices }: AcpSession): number | undefined {
  const { modelState } = HandshakeMeta.parse(connection.handshake._meta);
  const model = modelState?.availableModels.find(({ modelId }) => modelId === choices.menu("model")?.current);
  return model?._meta?.totalContextTokens;
}
