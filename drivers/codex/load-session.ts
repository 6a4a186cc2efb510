import { setTimeout as delay } from "node:timers/promises";
import { digestOf, Failure, type JsonObject, publicMessage, RpcError, type ToolMount } from "agent-drover/driver";
import type { AppServer } from "./app-server.ts";
import { removeUserSettings } from "./launch.ts";
import { Session } from "./session.ts";
import type { CodexThread } from "./settings.ts";
import { type State, stateOf } from "./state.ts";
import { ThreadOpened } from "./wire.ts";

const LOCK_WAIT_MS = 10_000;
const LOCK_POLL_MS = 100;

// Codex 0.177 gives nearly every error the same code, so only their words tell them apart.
const LOCKED = /already has an active writer|is closing/;
const MOUNT_FAILED = /required MCP servers? failed/;
const HISTORY_LOST = /no rollout found|(thread|turn) not found|invalid (session id|paginated history)|session metadata/;

/** For a fork: the thread to copy, and the last turn to keep. */
export interface Origin {
  readonly state: State;
  readonly anchor?: string;
}

/** Codex reads these when it opens a thread, and ignores them while it is open. */
export function fingerprintOf({ agent, tools }: Pick<CodexThread, "agent" | "tools">): string {
  return JSON.stringify([agent.instructions, tools?.url, tools?.revision, tools?.timeoutMs]);
}

/** Starts, resumes or forks the native thread. It does without the host's tools if Codex can't reach them. */
export async function loadSession(server: AppServer, context: CodexThread, origin?: Origin): Promise<Session> {
  const { agent } = context;
  const state = origin?.state ?? stateOf(context);
  if (state.unsaved) throw new Failure("history_lost", "Codex could not save the latest turn, as on a full disk.");
  const [model] = await Promise.all([context.model ?? server.defaultModel(), removeUserSettings(agent)]);
  const [method, source] = opening(state, origin);
  const params = {
    ...source,
    model,
    cwd: agent.workspace.root,
    developerInstructions: agent.instructions ?? "",
    approvalPolicy: "untrusted",
    // Each turn sets its own. Opened with a writable sandbox, Codex 0.177 would mark the project as trusted.
    sandbox: "read-only",
  };

  // Otherwise each of a trusted project's hooks waits for a person to confirm it in Codex's own interface.
  const hooks = agent.projectConfig === "all" && { bypass_hook_trust: true };

  let { tools } = context;
  for (const deadline = Date.now() + LOCK_WAIT_MS; ; ) {
    try {
      // Resuming a thread with an active goal starts a turn. Only a crash leaves one active.
      if (!origin && state.goal?.status === "active") {
        await server.request("thread/goal/set", { threadId: state.threadId, status: "paused" });
      }
      const fingerprint = fingerprintOf({ agent, tools });
      const { thread } = await server.request(
        method,
        { ...params, config: { ...hooks, ...mountConfig(tools) } },
        { result: ThreadOpened },
      );
      const known = state.threadId
        ? { ...state, threadId: thread.id }
        : { instructions: digestOf(agent.instructions ?? "") };
      return new Session({
        server,
        context,
        threadId: thread.id,
        state: known,
        fingerprint,
        toolsMissing: tools !== context.tools,
      });
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      agent.log.debug({ method, error: publicMessage(error.message) }, "Codex did not open a thread");
      if (tools && MOUNT_FAILED.test(error.message)) tools = undefined;
      // The process of a host that died, or of another replica, may take a moment to let go.
      else if (LOCKED.test(error.message) && Date.now() < deadline) await delay(LOCK_POLL_MS);
      else throw refusal(error);
    }
  }
}

function refusal(error: RpcError): Failure {
  const kind = LOCKED.test(error.message)
    ? "thread_busy"
    : HISTORY_LOST.test(error.message)
      ? "history_lost"
      : "runtime_error";
  return new Failure(kind, error.message, { cause: error });
}

function opening({ threadId }: State, origin: Origin | undefined): [method: string, params: JsonObject] {
  if (!threadId) return ["thread/start", {}];
  if (!origin) return ["thread/resume", { threadId, excludeTurns: true }];
  return ["thread/fork", { threadId, excludeTurns: true, lastTurnId: origin.anchor }];
}

/** Unless a server is `required`, a turn waits only a second for it. The gateway rules on each call, so Codex need not ask. */
function mountConfig(tools: ToolMount | undefined): JsonObject {
  if (!tools) return {};
  const server = {
    url: tools.url,
    required: true,
    tool_timeout_sec: Math.ceil(tools.timeoutMs / 1000),
    default_tools_approval_mode: "approve",
  };
  return { [`mcp_servers.${tools.name}`]: server };
}
