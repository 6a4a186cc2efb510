import { randomUUID } from "node:crypto";
import { finished } from "node:stream/promises";
import type { CreateTerminalResponse, TerminalExitStatus, TerminalOutputResponse } from "@agentclientprotocol/sdk";
import { messageOf, RpcError, tailBytes, type WorkspaceProcess } from "agent-drover/driver";
import type { OpenCall } from "../tool-calls.ts";
import { commandLine } from "../translate/content.ts";
import type { AcpTurn } from "../turn.ts";
import { type CreateTerminalRequest, ErrorCodes, type ToolCall } from "../wire.ts";
import { type ClientRequest, clearAction } from "./action.ts";

const DEFAULT_OUTPUT_BYTES = 128 * 1024;
const MAX_OUTPUT_BYTES = 1024 * 1024;

/** The commands that a session's agent runs through the client, inside the workspace. */
export class Terminals {
  readonly #terminals = new Map<string, Terminal>();

  async create(request: ClientRequest, params: CreateTerminalRequest): Promise<CreateTerminalResponse> {
    const { calls, thread } = request.session;
    const { command, cwd, outputByteLimit = DEFAULT_OUTPUT_BYTES } = params;
    const args = params.args ?? [];
    const variables = params.env ?? [];
    // Variables can change what a command does, so a card of ours shows them. An agent's own call leaves out those that
    // it sets for every command, as it would if it ran the command by itself.
    const assignments = variables.map(({ name, value }) => `${name}=${value}`);
    const line = commandLine([command, ...args]);
    const shown = assignments.length > 0 ? `${commandLine(["env", ...assignments])} ${line}` : line;
    const { call, finish } = await clearAction(request, { kind: "execute", rawInput: { command: shown, cwd } }, line);
    calls.start(call);
    call.observed = { status: "running" };

    // With no arguments, agents send a whole command line.
    const program = args.length > 0 ? { command, args } : { command: "/bin/sh", args: ["-c", command] };
    const env = { HOME: thread.agent.home, ...Object.fromEntries(variables.map(({ name, value }) => [name, value])) };
    const process = await thread.agent.workspace.spawn({ ...program, cwd, env }).catch((error: unknown) => {
      call.observed = undefined;
      finish({ status: "failed", rawOutput: { output: messageOf(error) } });
      throw error;
    });
    const limit = Math.min(Math.max(outputByteLimit, 0), MAX_OUTPUT_BYTES);
    const terminal = new Terminal(process, call, limit, (text) => calls.progress(call, text));
    const terminalId = randomUUID();
    this.#terminals.set(terminalId, terminal);
    void terminal.exited.then(({ exitCode }) => {
      const status = exitCode === 0 ? "completed" : "failed";
      call.observed = { status, result: { stdout: terminal.read().output, exitCode: exitCode ?? undefined } };
      finish({ status });
    });
    if (call.turn.signal.aborted || request.signal.aborted) await process.kill();
    return { terminalId };
  }

  get(terminalId: string): Terminal {
    const terminal = this.#terminals.get(terminalId);
    if (!terminal) throw new RpcError(ErrorCodes.notFound, `There is no terminal ${terminalId}.`);
    return terminal;
  }

  /** Whether a call only shows a terminal that was created ahead of it, and so already has a call of its own. */
  reportElsewhere({ toolCallId, content = [] }: ToolCall): boolean {
    const shown = content.flatMap((item) => (item.type === "terminal" && this.#terminals.get(item.terminalId)) || []);
    return shown.some(({ call }) => call.id !== toolCallId);
  }

  async release(terminalId: string): Promise<void> {
    const terminal = this.get(terminalId);
    this.#terminals.delete(terminalId);
    await terminal.kill();
  }

  /** Ends one turn's commands, or all. */
  async kill(turn?: AcpTurn): Promise<void> {
    const terminals = [...this.#terminals.values()].filter((terminal) => !turn || terminal.call.turn === turn);
    await Promise.allSettled(terminals.map((terminal) => terminal.kill()));
  }
}

class Terminal {
  readonly call: OpenCall;
  /** Resolves once all its output has been read. */
  readonly exited: Promise<TerminalExitStatus>;
  readonly #process: WorkspaceProcess;
  readonly #limit: number;
  #output = "";
  #truncated = false;
  #exitStatus?: TerminalExitStatus;

  constructor(process: WorkspaceProcess, call: OpenCall, limit: number, onOutput: (text: string) => void) {
    this.call = call;
    this.#process = process;
    this.#limit = limit;
    process.stdin.end();
    const outputs = [process.stdout, process.stderr].map((stream) =>
      finished(
        stream.setEncoding("utf8").on("data", (text: string) => {
          this.#output += text;
          if (this.#output.length > 2 * limit) this.#trim();
          onOutput(text);
        }),
      ),
    );
    this.exited = Promise.all([process.exited, Promise.allSettled(outputs)]).then(([{ code, signal }]) => {
      this.#exitStatus = { exitCode: code ?? null, signal: signal ?? null };
      return this.#exitStatus;
    });
  }

  read(): TerminalOutputResponse {
    this.#trim();
    return { output: this.#output, truncated: this.#truncated, exitStatus: this.#exitStatus };
  }

  async kill(): Promise<void> {
    await this.#process.kill();
    await this.exited;
  }

  #trim(): void {
    const tail = tailBytes(this.#output, this.#limit);
    this.#truncated ||= tail.length < this.#output.length;
    this.#output = tail;
  }
}
