import { EventEmitter, on } from "node:events";
import { onTestFinished } from "vitest";
import { connect } from "../../src/client/index.ts";
import { deferred, onAbort } from "../../src/driver.ts";
import { startDrover } from "./drover.ts";

/** A driver that the test works by hand, for what the host does whatever the runtime. */
export function createPuppet(capabilities = {}) {
  const emitter = new EventEmitter();
  const calls = on(emitter, "call");
  const take = (input, extra?) => {
    const result = deferred();
    onAbort(input.signal, () => result.resolve({ stopReason: "interrupted" }));
    const say = (delta) => input.emit({ type: "text_delta", delta });
    const end = (rest = {}) => result.resolve({ stopReason: "end_turn", ...rest });
    emitter.emit("call", { ...input, ...extra, say, end, fail: result.reject });
    return result.promise;
  };
  const driver = {
    runtime: "puppet",
    title: "Puppet",
    caps: {},
    prompt: take,
    resume: { resume: take },
    compaction: { compact: take },
    steering: { accepts: () => true },
    ...capabilities,
  };
  /** The next turn that reaches the driver. */
  return { driver, next: async () => (await calls.next()).value[0] };
}

export const TRANSPORTS = ["embedded", "http"] as const;
export const TOKEN = "test-token";

/** A Drover with a puppet agent and one thread, reached as `transport` says. */
export async function startPuppetShow({
  transport = "embedded",
  agent: fields = {},
  capabilities = {},
  ...options
} = {}) {
  const puppet = createPuppet(capabilities);
  const embedded = await startDrover({ drivers: [puppet.driver], allowUnisolated: true, ...options });
  const { url } = transport === "http" ? await embedded.listen({ token: TOKEN }) : { url: "" };
  const drover = url ? connect({ url, token: TOKEN }) : embedded;
  onTestFinished(() => drover.close());
  const agent = await drover.createAgent({ runtime: "puppet", workspace: { backend: "host" }, ...fields });
  const thread = await agent.createThread();

  /** Prompts, and returns the caller's end of the turn with the driver's. */
  const begin = async (prompt = "go", promptOptions = {}, on = thread) => {
    const turn = await on.prompt(prompt, promptOptions);
    return [turn, await puppet.next()];
  };
  /** One whole turn. */
  const exchange = async (prompt, answer, { state, anchor, on = thread } = {}) => {
    const [turn, input] = await begin(prompt, {}, on);
    if (state) await input.thread.saveState(state);
    input.say(answer);
    input.end({ anchor });
    await turn.result();
    return [turn, input];
  };
  return { embedded, drover, url, agent, thread, puppet, begin, exchange };
}
