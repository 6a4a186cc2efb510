import type { ModelOption } from "agent-drover/driver";
import type { AcpConnection, AcpSession } from "../acp/index.ts";
import { modelOptionOf } from "./translate/outcome.ts";
import { HandshakeMeta } from "./wire.ts";

/** Every prompt and every model call looks at it. */
const metas = new WeakMap<AcpConnection, HandshakeMeta>();

export function metaOf(connection: AcpConnection): HandshakeMeta {
  const meta = metas.get(connection) ?? HandshakeMeta.parse(connection.handshake._meta);
  metas.set(connection, meta);
  return meta;
}

/** The models and their defaults as the process found them, before any session made a choice. */
export function catalogOf(connection: AcpConnection): ModelOption[] {
  const { modelState } = metaOf(connection);
  return modelState?.availableModels.map((model) => modelOptionOf(model, modelState.currentModelId)) ?? [];
}

export function contextWindowOf({ connection, choices }: AcpSession): number | undefined {
  const { modelState } = metaOf(connection);
  const model = modelState?.availableModels.find(({ modelId }) => modelId === choices.menu("model")?.current);
  return model?._meta?.totalContextTokens;
}
