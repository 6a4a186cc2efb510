import {
  type AgentProcess,
  connectLines,
  type Deferred,
  deferred,
  Failure,
  type JsonObject,
  type LineConnection,
  type Logger,
  messageOf,
  type ProcessScope,
} from "agent-drover/driver";
import { Frame, type OutputFrame, Request } from "./wire.ts";

const REPLY_MS = 60_000;

export interface ControlOptions {
  readonly scope: ProcessScope;
  readonly log: Logger;
  onOutput?(frame: OutputFrame): void;
  /** `signal` aborts when the CLI withdraws the request, or ends. */
  onRequest?(request: Request, signal: AbortSignal): Promise<object>;
}

/** Stream-json with its control channel, on which either side may make requests. */
export class ControlChannel {
  /** Resolves with why the process ended, after its last frame. */
  readonly closed: Promise<Failure>;
  readonly #lines: LineConnection;
  readonly #options: ControlOptions;
  readonly #ours = new Map<string, Deferred<unknown>>();
  readonly #theirs = new Map<string, AbortController>();
  #failure: Failure | undefined;
  #lastId = 0;

  constructor(process: AgentProcess, options: ControlOptions) {
    const { scope, log } = options;
    this.#options = options;
    this.#lines = connectLines(process, { scope, log, onMessage: (message) => this.#receive(message) });
    this.closed = this.#lines.closed.then((failure) => {
      this.#failure = failure;
      for (const reply of this.#ours.values()) reply.reject(failure);
      for (const request of this.#theirs.values()) request.abort(failure);
      return failure;
    });
  }

  /** Throws once the process has ended. */
  send(frame: JsonObject): void {
    if (this.#failure) throw this.#failure;
    this.#lines.send(frame);
  }

  /** A CLI that does not reply is closed: what it has and has not applied is unknown from then on. */
  async request(subtype: string, fields?: JsonObject): Promise<unknown> {
    const id = String(++this.#lastId);
    this.send({ type: "control_request", request_id: id, request: { subtype, ...fields } });
    const reply = deferred<unknown>();
    this.#ours.set(id, reply);
    const deadline = setTimeout(() => {
      void this.#options.scope.close(new Failure("runtime_stalled", `Claude Code did not reply to ${subtype}.`));
    }, REPLY_MS).unref();
    try {
      return await reply.promise;
    } finally {
      clearTimeout(deadline);
      this.#ours.delete(id);
    }
  }

  /** Lets the CLI finish writing its files, and waits for its exit. */
  async end(): Promise<void> {
    await this.request("end_session");
    await this.closed;
  }

  #receive(message: JsonObject): void {
    const frame = Frame.safeParse(message).data;
    if (!frame) return;
    switch (frame.type) {
      case "control_response": {
        const { request_id, subtype, response, error } = frame.response;
        const reply = this.#ours.get(request_id);
        if (subtype === "success") reply?.resolve(response);
        else reply?.reject(new Failure("runtime_error", error ?? "Claude Code refused a request."));
        break;
      }
      case "control_request":
        void this.#serve(frame.request_id, frame.request);
        break;
      case "control_cancel_request":
        this.#theirs.get(frame.request_id)?.abort();
        break;
      default:
        this.#options.onOutput?.(frame);
    }
  }

  async #serve(id: string, body: JsonObject): Promise<void> {
    const withdrawal = new AbortController();
    this.#theirs.get(id)?.abort();
    this.#theirs.set(id, withdrawal);
    let reply: JsonObject;
    try {
      const request = Request.safeParse(body).data;
      if (!request || !this.#options.onRequest) throw new Error(`Unsupported request: ${String(body.subtype)}`);
      reply = { subtype: "success", response: await this.#options.onRequest(request, withdrawal.signal) };
    } catch (error) {
      reply = { subtype: "error", error: messageOf(error) };
    }
    if (this.#theirs.get(id) === withdrawal) this.#theirs.delete(id);
    if (!withdrawal.signal.aborted) this.send({ type: "control_response", response: { request_id: id, ...reply } });
  }
}
