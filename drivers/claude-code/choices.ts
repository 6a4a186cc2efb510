import { type DriverEvent, Failure, publicMessage, type ThreadContext, type ToolMount } from "agent-drover/driver";
import { z } from "zod";
import type { ControlChannel } from "./control.ts";
import { toArgs } from "./launch.ts";
import { workingMode } from "./modes.ts";

const EFFORTS = ["low", "medium", "high", "xhigh", "max"];

const ServersSet = z.object({ errors: z.record(z.string(), z.string()).default({}) });

/** The model, effort, mode and host tools that a process has now. All of them change without a restart. */
export class Choices {
  /** The CLI also changes it by itself, when a plan is approved. */
  mode = "default";
  #model: string | undefined;
  #effort: string | undefined;
  #mount: string | undefined;

  constructor(thread: ThreadContext) {
    this.#model = modelOf(thread);
  }

  /** The model is always named, or a resumed session would keep the one that it last used. */
  get launchArgs(): string[] {
    return toArgs({ model: this.#model, "permission-mode": this.mode });
  }

  /** After a refusal, the CLI keeps the session on the model that it fell back to. */
  forgetModel(): void {
    this.#model = undefined;
  }

  /** Sends only what differs, so an ordinary turn costs no round trip. Returns what the caller should be told. */
  async apply(thread: ThreadContext, control: ControlChannel): Promise<DriverEvent[]> {
    const [model, mode, effort] = [modelOf(thread), modeOf(thread), effortOf(thread)];
    if (model !== this.#model) await control.request("set_model", { model });
    this.#model = model;
    if (effort !== this.#effort)
      await control.request("apply_flag_settings", { settings: { effortLevel: effort ?? null } });
    this.#effort = effort;
    if (mode !== this.mode) await control.request("set_permission_mode", { mode }).catch(refusedMode);
    this.mode = mode;
    return this.#remount(thread.tools, control);
  }

  async #remount(tools: ToolMount | undefined, control: ControlChannel): Promise<DriverEvent[]> {
    const mount = tools && JSON.stringify([tools.name, tools.url, tools.timeoutMs, tools.revision]);
    if (mount === this.#mount) return [];
    // The CLI lists a server's tools only as it connects.
    if (this.#mount) await control.request("mcp_set_servers", { servers: {} });
    this.#mount = mount;
    if (!tools) return [];
    const servers = { [tools.name]: { type: "http", url: tools.url, timeout: tools.timeoutMs } };
    const error = ServersSet.parse(await control.request("mcp_set_servers", { servers })).errors[tools.name];
    if (error === undefined) return [];
    this.#mount = "failed";
    const message = publicMessage(`The host's tools are unavailable: ${error.replaceAll(tools.url, "the tool mount")}`);
    return [{ type: "runtime_notice", code: "tools_unavailable", message }];
  }
}

function modelOf({ model }: ThreadContext): string {
  return model ?? "default";
}

function modeOf(thread: ThreadContext): string {
  return thread.planMode ? "plan" : workingMode(thread);
}

/** The CLI would take an unknown level without a word, and keep the one before. */
function effortOf({ effort }: ThreadContext): string | undefined {
  if (effort === undefined || EFFORTS.includes(effort)) return effort;
  throw new Failure("mode_unavailable", `Claude Code has no effort "${effort}". Choose one of: ${EFFORTS.join(", ")}.`);
}

function refusedMode(failure: Failure): never {
  throw failure.code === "runtime_error" ? new Failure("mode_unavailable", failure.message) : failure;
}
