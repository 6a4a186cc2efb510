import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import {
  type AgentContext,
  Failure,
  failureKindOfStatus,
  type ModelOption,
  messageOf,
  type ThreadContext,
} from "agent-drover/driver";
import { z } from "zod";
import { type AgentOptions, endpointFetch, openAiCompatible } from "./agent/index.ts";
import type { Awaitable } from "./kernel/index.ts";
import type { LoopSettings } from "./settings.ts";

/** What an agent has for reaching its model. */
export interface ModelAccess {
  readonly apiKey?: string;
  readonly baseUrl?: string;
}

/** A runtime that is the loop over one AI SDK provider. */
export interface LoopDefinition {
  readonly runtime: string;
  readonly title?: string;
  /** Default: true, since AI SDK providers given no key take one from the host's environment. */
  readonly needsCredential?: boolean;
  readonly defaultModel?: string;
  model(id: string, access: ModelAccess): Awaitable<LanguageModelV3>;
  /** Absent: the catalog holds only `defaultModel`. */
  models?(access: ModelAccess, signal: AbortSignal): Awaitable<ModelOption[]>;
  /** How the provider is told a thread's `effort`. Absent: it takes none. */
  effort?(effort: string): SharedV3ProviderOptions;
}

const OPENAI_URL = "https://api.openai.com/v1";
const MAX_RESPONSE_BYTES = 128 * 1024 * 1024;
const EFFORTS = ["Low", "Medium", "High"].map((name) => ({ id: name.toLowerCase(), name }));
const ModelList = z.object({ data: z.array(z.object({ id: z.string(), name: z.string().nullish() })) });

export const OPENAI_COMPATIBLE: LoopDefinition = {
  runtime: "loop",
  title: "Drover loop",
  // Local servers take no key.
  needsCredential: false,
  model: (model, { apiKey, baseUrl = OPENAI_URL }) =>
    openAiCompatible({ baseUrl, apiKey, model, maxResponseBytes: MAX_RESPONSE_BYTES }),
  models: fetchModels,
  effort: (reasoningEffort) => ({ openaiCompatible: { reasoningEffort } }),
};

/** The agent options that stand for a thread's choice of model. */
export async function modelOptions(
  definition: LoopDefinition,
  { agent, model, effort }: ThreadContext<LoopSettings>,
  signal: AbortSignal,
): Promise<Pick<AgentOptions, "model" | "providerOptions" | "maxOutputTokens">> {
  if (effort && !definition.effort)
    throw new Failure("unsupported", `The ${definition.runtime} runtime takes no effort.`);
  if (definition === OPENAI_COMPATIBLE && !agent.baseUrl && !agent.credential)
    throw new Failure(
      "credential_missing",
      "Give the agent an `apiKey` for OpenAI, or the `baseUrl` of another endpoint.",
    );
  const id =
    model ?? definition.defaultModel ?? onlyModel(await listModels(definition, agent, signal).catch(noCatalog));
  return {
    model: await definition.model(id, await accessOf(agent)),
    providerOptions: effort ? definition.effort?.(effort) : undefined,
    maxOutputTokens: agent.settings.maxOutputTokens,
  };
}

export async function listModels(
  definition: LoopDefinition,
  agent: AgentContext,
  signal: AbortSignal,
): Promise<ModelOption[]> {
  const { defaultModel } = definition;
  const listed = await definition.models?.(await accessOf(agent), signal);
  const models = listed ?? (defaultModel ? [{ id: defaultModel, name: defaultModel, efforts: [] }] : []);
  const chosen = defaultModel ?? (models.length === 1 ? models[0]?.id : undefined);
  return models.map((model) => (model.id === chosen ? { ...model, default: true } : model));
}

async function accessOf({ credential, baseUrl }: AgentContext): Promise<ModelAccess> {
  return { apiKey: await credential?.reveal(), baseUrl };
}

/** An endpoint with several models names no default, and a guess could be an expensive one. */
function onlyModel(models: readonly ModelOption[]): string {
  const found = models.find((model) => model.default);
  if (found) return found.id;
  const some = models.slice(0, 10).map(({ id }) => id);
  const offer = some.length > 0 ? ` The endpoint's models include: ${some.join(", ")}.` : "";
  throw new Failure("runtime_error", `Set \`model\` on the agent or the thread.${offer}`);
}

function noCatalog(error: unknown): ModelOption[] {
  if (error instanceof Failure && error.code === "catalog_unavailable") return [];
  throw error;
}

async function fetchModels({ apiKey, baseUrl = OPENAI_URL }: ModelAccess, signal: AbortSignal): Promise<ModelOption[]> {
  const request = endpointFetch({ baseUrl, apiKey, maxResponseBytes: MAX_RESPONSE_BYTES });
  const headers = apiKey ? { authorization: `Bearer ${apiKey}` } : undefined;
  const response = await request(`${baseUrl}/models`, { headers, signal }).catch((cause: unknown) => {
    signal.throwIfAborted();
    throw new Failure("endpoint_unreachable", `Cannot reach ${baseUrl}: ${messageOf(Object(cause).cause ?? cause)}`, {
      cause,
    });
  });
  const list = ModelList.safeParse(await response.json().catch(() => undefined)).data;
  if (response.ok && list) return list.data.map(({ id, name }) => ({ id, name: name ?? id, efforts: EFFORTS }));
  const kind = failureKindOfStatus(response.status) === "auth_required" ? "auth_required" : "catalog_unavailable";
  throw new Failure(kind, `${baseUrl}/models answered ${response.status}, with no list of models.`);
}
