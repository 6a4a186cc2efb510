import { Failure, type JsonObject, RpcError, type ThreadForker } from "agent-drover/driver";
import { stateOf } from "../../acp/index.ts";
import { core } from "../extension.ts";
import type { GrokSettings } from "../settings.ts";
import { grokState } from "../state.ts";
import { readLog } from "../stored-log.ts";
import { promptIndexOf } from "../translate/fork-point.ts";
import { Forked } from "../wire.ts";

/** Where Grok cannot make the copy, the failure is `unsupported`, and the host forks from its transcript. */
export const fork: ThreadForker<GrokSettings> = {
  async fork({ source, anchor, signal }): Promise<JsonObject> {
    using lease = await core.connect(source.agent, signal);
    const { client: connection } = lease;
    const { sessionId: id = "" } = stateOf(source);
    const { root } = source.agent.workspace;
    try {
      const targetPromptIndex = anchor && promptIndexOf(await readLog({ id, connection, thread: source }), anchor);
      if (anchor && targetPromptIndex === undefined) throw new Failure("unsupported", "Grok cannot fork at this turn.");
      const params = { sourceSessionId: id, sourceCwd: root, newCwd: root, targetPromptIndex };
      const { newSessionId } = await connection.rpc.request("_x.ai/session/fork", params, { result: Forked, signal });
      const { goal, goalDropped } = grokState(source);
      return { ...source.state, sessionId: newSessionId, goal: undefined, goalDropped: goalDropped || Boolean(goal) };
    } catch (error) {
      throw error instanceof RpcError ? new Failure("unsupported", error.message, { cause: error }) : error;
    }
  },
};
