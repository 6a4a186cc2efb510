import { randomUUID } from "node:crypto";
import {
  DroverError,
  Failure,
  type ForkRequest,
  hasCode,
  type JsonObject,
  readFileIfPresent,
  type ThreadContext,
} from "agent-drover/driver";
import { z } from "zod";
import type { Message } from "./kernel/index.ts";
import { newKey, seal, unseal } from "./seal.ts";

/** The state at a turn's end says where to cut, so the anchor only says that a fork can be made there. */
export const ANCHOR = "state";

const MAX_FILE_BYTES = 128 * 1024 * 1024;

const State = z.object({
  /** It names its thread, since the turns that a fork copied still point to the files of its source. */
  file: z.string(),
  key: z.string(),
  /** A file only grows, so an earlier turn's state names the start of it. */
  count: z.int(),
  usedTokens: z.number(),
  heldSteers: z.array(z.string()),
});
type State = z.infer<typeof State>;

/**
 * A thread's conversation. It lies in the agent's home, sealed with a key that stays in the thread's state: it may hold
 * secret answers, and the agent's commands must not rewrite it.
 */
export class History {
  readonly #thread: ThreadContext;
  #file: string;
  readonly key: string;
  /** As they were loaded. */
  readonly messages: readonly Message[];
  /** How full the context was at the last model call. */
  usedTokens: number;
  /** Steers that were taken in while a call still lacked its result. They go before the next model call. */
  readonly heldSteers: string[];

  static async load(thread: ThreadContext): Promise<History> {
    if (Object.keys(thread.state).length === 0) return new History(thread);
    const state = State.safeParse(thread.state).data;
    const messages = state && (await readMessages(thread, state));
    if (messages) return new History(thread, state, messages);
    throw new Failure("history_lost", "The thread's conversation is missing from the agent's home, or was changed.");
  }

  constructor(thread: ThreadContext, state?: State, messages: readonly Message[] = []) {
    this.#thread = thread;
    this.#file = state?.file ?? newFile(thread);
    this.key = state?.key ?? newKey();
    this.messages = messages;
    this.usedTokens = state?.usedTokens ?? 0;
    this.heldSteers = state?.heldSteers ?? [];
  }

  /** Call it before saving messages that do not extend the last ones. The old file stays, for forks of earlier turns. */
  restart(): void {
    this.#file = newFile(this.#thread);
    this.usedTokens = 0;
  }

  async save(messages: readonly Message[]): Promise<void> {
    await this.#thread.saveState(await this.write(messages));
  }

  /** Returns the state that names what was written. */
  async write(messages: readonly Message[]): Promise<State> {
    const { key, usedTokens } = this;
    const state = { file: this.#file, key, count: messages.length, usedTokens, heldSteers: [...this.heldSteers] };
    const sealed = seal(messages, key);
    if (sealed.length > MAX_FILE_BYTES)
      throw new DroverError(
        "too_large",
        `The conversation is larger than ${MAX_FILE_BYTES} bytes. Compact the thread.`,
      );
    await this.#thread.agent.workspace.files.write(pathOf(this.#thread, state), sealed);
    return state;
  }
}

export async function forkHistory({ source, target }: ForkRequest<unknown>): Promise<JsonObject> {
  const { messages, usedTokens, heldSteers } = await History.load(source);
  const copy = new History(target);
  copy.usedTokens = usedTokens;
  copy.heldSteers.push(...heldSteers);
  return copy.write(messages);
}

async function readMessages(thread: ThreadContext, state: State): Promise<Message[] | undefined> {
  const sealed = await readFileIfPresent(thread.agent.workspace, pathOf(thread, state), MAX_FILE_BYTES).catch(
    (error: unknown) => {
      if (!hasCode(error, "too_large")) throw error;
    },
  );
  try {
    const messages = sealed && unseal<Message[]>(sealed, state.key);
    return messages && messages.length >= state.count ? messages.slice(0, state.count) : undefined;
  } catch {
    return undefined;
  }
}

function newFile({ id }: ThreadContext): string {
  return `${id}/${randomUUID()}`;
}

function pathOf({ agent }: ThreadContext, { file }: State): string {
  return `${agent.home}/.loop/${file}`;
}
