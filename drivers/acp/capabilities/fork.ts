import { type JsonObject, type ThreadForker, unsupported } from "agent-drover/driver";
import type { AcpCore } from "../core.ts";
import { sessionParams } from "../open-session.ts";
import { NewSession } from "../wire.ts";

/** `session/fork` copies a whole session. Turns have no anchor, so the host forks an earlier one from its transcript. */
export function acpFork<Settings>(core: AcpCore<Settings>): ThreadForker<Settings> {
  return {
    async fork({ source, signal }): Promise<JsonObject> {
      const refusal = unsupported(core.extension.runtime, "fork");
      using process = await core.connect(source.agent, signal, source);
      const { rpc, handshake } = process.client;
      const { sessionCapabilities: offers, loadSession } = handshake.agentCapabilities;
      if (!offers?.fork || !(offers.resume || loadSession)) throw refusal;

      using lease = await core.openExisting(source, signal);
      const { session } = lease;
      // The copy is only made here. It gets its own tools when its thread opens it, perhaps on another process.
      const params = { ...sessionParams(session.connection, source), mcpServers: [] };
      try {
        const { sessionId } = await session.request("session/fork", params, { result: NewSession, signal });
        if (offers.close) await rpc.request("session/close", { sessionId }, { signal });
        return { ...source.state, sessionId };
      } catch (error) {
        throw session.classify(error);
      }
    },
  };
}
