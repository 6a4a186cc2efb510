import { DroverError, type Tool } from "agent-drover/driver";
import { type Cycle, Kernel, type KernelEvent, type RulingEvent } from "../kernel/index.ts";
import type { Design } from "./design.ts";
import { gather } from "./options.ts";
import { portsFor } from "./ports.ts";
import type { ResumeRequest, RunRequest } from "./request.ts";
import { RunAborted, type RunEnding, type RunResult, toRunAborted } from "./result.ts";
import type { Run } from "./run.ts";

/** Takes a run through the kernel. It never rejects: whatever goes wrong is an aborted result. */
export async function execute(design: Design, run: Run, request: RunRequest | ResumeRequest): Promise<RunResult> {
  run.report({ type: "checkpoint" in request ? "run_resumed" : "run_started" });
  const ending = await follow(design, run, request).catch((cause: unknown): RunEnding => {
    const cancelled = request.signal?.aborted && new RunAborted("cancelled", "The run was cancelled.", { cause });
    return { status: "aborted", error: cancelled || toRunAborted(cause, "error") };
  });
  if (ending.status === "aborted") run.report({ type: "run_aborted", reason: ending.error.reason });
  else run.report({ type: `run_${ending.status}` });
  return run.resultOf(ending);
}

async function follow(design: Design, run: Run, request: RunRequest | ResumeRequest): Promise<RunEnding> {
  request.signal?.throwIfAborted();
  const [kernel, cycle] =
    "checkpoint" in request ? await resume(design, run, request) : await begin(design, run, request);
  run.messages = cycle.messages;
  if (run.pauseRequested) kernel.pause();
  for await (const event of cycle) {
    request.observe?.(event);
    const ending = react(design, run, event);
    if (ending) return ending;
    // An event comes before every gap at which the kernel could pause.
    if (run.pauseRequested) kernel.pause();
    else kernel.unpause();
  }
  throw new Error("The kernel's cycle had no last event.");
}

async function begin(design: Design, run: Run, request: RunRequest): Promise<[Kernel, Cycle]> {
  const { id, limits, stages } = design;
  await guardInput(design, run);
  const messages = await stages.context(run, request);
  const context = [await stages.prompt(run)];
  run.tools = await gatherTools(design, run);
  const kernel = await Kernel.assemble({ id, limits, context, ports: portsFor(design, run, request.reflection) });
  return [kernel, kernel.run(messages, request)];
}

async function resume(design: Design, run: Run, request: ResumeRequest): Promise<[Kernel, Cycle]> {
  const { snapshot } = request.checkpoint;
  const kernel = await Kernel.assemble({ id: design.id, limits: design.limits, ports: portsFor(design, run) });
  const cycle = kernel.resume(snapshot, request.replies, request);
  run.enterRound(snapshot.round);
  run.tools = await gatherTools(design, run);
  return [kernel, cycle];
}

function react(design: Design, run: Run, event: KernelEvent): RunEnding | undefined {
  if (event.type === "state") run.enterRound(event.round);
  if (event.type === "retry") run.report({ type: "model_retried" });
  if (event.type === "ruling") noteRuling(design, run, event);
  if (event.type === "error") throw event.error;
  if (event.type === "done")
    return { status: "completed", text: event.text, output: run.output, stopReason: run.stopReason };
  if (event.type !== "waiting" && event.type !== "paused") return undefined;
  const checkpoint = { version: 1, run: run.info, tally: run.tally, snapshot: event.snapshot } as const;
  return { status: "suspended", waits: event.type === "waiting" ? event.waits : [], checkpoint };
}

/** Throwing here stops the consumer, and so the kernel abandons the round. */
function noteRuling({ options }: Design, run: Run, { verdict, by, call, reason, error }: RulingEvent): void {
  if (call && verdict === "ask") run.reportCall("approval_pending", call);
  if (call && verdict === "allow" && by === "reply") run.reportCall("approval_granted", call);
  if (verdict !== "deny") return;
  const denial = by === "reply" ? "approval_denied" : call ? run.deniedBy : "policy_denied";
  if (call) run.reportCall(denial, call);
  if (options.onDenial !== "abort") return;
  throw new RunAborted(denial, `${call?.name ?? "The text"} was denied: ${reason ?? "declined"}`, { cause: error });
}

async function guardInput({ options: { inputGuard } }: Design, run: Run): Promise<void> {
  if (!inputGuard) return;
  try {
    await inputGuard(run.info);
  } catch {
    // The guard's own words may quote the input, or tell a stranger how to get past it.
    run.report({ type: "input_rejected" });
    throw new RunAborted("input_rejected", "The input was rejected.");
  }
  run.report({ type: "input_validated" });
}

async function gatherTools({ options }: Design, run: Run): Promise<Map<string, Tool>> {
  const tools = new Map<string, Tool>();
  for (const tool of await gather(options, run.info, (module) => module.tools)) {
    if (tools.has(tool.name)) throw new DroverError("invalid_config", `There are two tools named "${tool.name}".`);
    tools.set(tool.name, tool);
  }
  return tools;
}
