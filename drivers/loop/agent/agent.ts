import { randomUUID } from "node:crypto";
import type { Reply } from "../kernel/index.ts";
import { type Design, designAgent } from "./design.ts";
import type { EventSink } from "./events.ts";
import { execute } from "./execute.ts";
import type { AgentOptions } from "./options.ts";
import {
  type Checkpoint,
  findCheckpointFault,
  type ResumeRequest,
  type RunControls,
  type RunInfo,
  type RunRequest,
} from "./request.ts";
import { type CompletedRun, RunAborted, type RunResult } from "./result.ts";
import { Run } from "./run.ts";
import { reportingStages } from "./stages.ts";
import { RunStream, type StartedRun } from "./stream.ts";

/** The kernel with its ports filled. It keeps nothing between runs, so they may overlap. */
export class LoopAgent {
  readonly #design: Design;

  /** Throws `invalid_config` for options that cannot work. */
  constructor(options: AgentOptions) {
    this.#design = designAgent(options);
  }

  /** Rejects with `RunAborted` unless the run completes. */
  async run(request: string | RunRequest): Promise<CompletedRun> {
    return completed(await this.runDetailed(request));
  }

  /** Never rejects: a run that is aborted or suspended still has its usage, summary and messages. */
  runDetailed(request: string | RunRequest): Promise<RunResult> {
    return this.#start(asRequest(request)).result;
  }

  async resume(checkpoint: Checkpoint, replies: readonly Reply[], controls?: RunControls): Promise<CompletedRun> {
    return completed(await this.resumeDetailed(checkpoint, replies, controls));
  }

  resumeDetailed(checkpoint: Checkpoint, replies: readonly Reply[], controls?: RunControls): Promise<RunResult> {
    return this.#start({ ...controls, checkpoint, replies }).result;
  }

  /** Starts or resumes a run at once, with the model streaming. */
  stream(request: string | RunRequest | ResumeRequest): RunStream {
    return new RunStream(asRequest(request), (observed, sink) => this.#start(observed, sink));
  }

  #start(request: RunRequest | ResumeRequest, streamSink?: EventSink): StartedRun {
    const sinks = [this.#design.options.sink, streamSink].filter((sink) => sink !== undefined);
    const setup = { controls: request, sinks, streaming: streamSink !== undefined };
    const error = "checkpoint" in request && findCheckpointFault(request.checkpoint);
    if (error) {
      const run = new Run({ ...setup, info: infoOf({ input: "" }) });
      return { run, result: Promise.resolve(run.resultOf({ status: "aborted", error })) };
    }
    const origin =
      "checkpoint" in request
        ? { info: request.checkpoint.run, tally: request.checkpoint.tally }
        : { info: infoOf(request) };
    const run = new Run({ ...setup, ...origin });
    const stages = run.observed ? reportingStages(this.#design.stages) : this.#design.stages;
    return { run, result: execute({ ...this.#design, stages }, run, request) };
  }
}

function asRequest<Request extends object>(request: string | Request): RunRequest | Request {
  return typeof request === "string" ? { input: request } : request;
}

function infoOf({
  runId = randomUUID(),
  input,
  sessionId,
  userId,
  grants,
  policyContext,
  metadata,
}: RunRequest): RunInfo {
  return { runId, input, sessionId, userId, grants, policyContext, metadata };
}

function completed(result: RunResult): CompletedRun {
  if (result.status === "completed") return result;
  if (result.status === "aborted") throw result.error;
  throw new RunAborted("suspended", "The run waits for a reply. Use runDetailed or stream to get its checkpoint.");
}
