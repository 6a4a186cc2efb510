import { compileOutputSchema } from "../policy/index.ts";
import { abortable } from "../port/abort.ts";
import { Failure, hasCode } from "../port/errors.ts";
import type { Message } from "../port/messages.ts";
import type { PromptInput, PromptResult, TurnInput, TurnResult } from "../port/prompt.ts";
import type { Queries } from "../store/store.ts";
import type { TurnRow } from "../store/tables.ts";
import { retellHistory } from "../turn/history.ts";
import { finalText, transcriptOf } from "../turn/transcript.ts";
import { stageAttachments, stageImages } from "./attachments.ts";
import type { Gates } from "./gates.ts";
import { type OpenThread, openThread, type SessionServices } from "./sessions.ts";
import type { TurnRun } from "./turn-run.ts";
import { closedError } from "./wakeups.ts";

export interface PerformServices extends SessionServices {
  readonly gates: Gates;
}

/** Has the driver do what a stored turn asks, through any number of suspensions. */
export async function performTurn(services: PerformServices, run: TurnRun): Promise<TurnResult> {
  const { scope, turn } = run;
  run.isSuspended = turn.suspension !== undefined;
  await abortable(services.gates.passed([scope.thread.id, scope.workspace.id]), run.signal);

  let suspension = turn.suspension;
  while (true) {
    const result = await (suspension ? resume(services, run, suspension) : begin(services, run));
    if (result.stopReason !== "suspended") return conclude(run, result);
    const decision = await run.decisions.open(result.request);
    suspension = { decisionId: decision.id, checkpoint: result.checkpoint };
    await services.store.turns.update(turn.id, { suspension });
  }
}

function begin(services: PerformServices, run: TurnRun): Promise<PromptResult> {
  return withThread(services, run, (open) =>
    run.turn.kind === "compaction" ? compact(services, run, open) : prompt(services, run, open),
  );
}

async function resume(
  services: PerformServices,
  run: TurnRun,
  suspension: NonNullable<TurnRow["suspension"]>,
): Promise<PromptResult> {
  const { store, registry, runner } = services;
  run.isSuspended = true;
  const outcome = await run.decisions.outcome(await store.decisions.get(suspension.decisionId));
  // The answer is stored, so the next start can go on from it. A tool that began now would be cut off.
  if (runner.isClosing && !run.signal.aborted) throw closedError();
  run.isSuspended = false;
  // The checkpoint is spent before any tool runs, so a crash from here on interrupts the turn and repeats nothing.
  await store.turns.update(run.turn.id, { suspension: null });
  run.scope = { ...run.scope, thread: await store.threads.get(run.scope.thread.id) };
  return withThread(services, run, ({ driver, thread }) =>
    registry
      .require(driver.runtime, "resume")
      .resume(promptInput(services, run, thread), { checkpoint: suspension.checkpoint, outcome }),
  );
}

async function withThread(
  services: PerformServices,
  run: TurnRun,
  work: (open: OpenThread) => Promise<PromptResult>,
): Promise<PromptResult> {
  using open = await openThread(services, run.scope, run.turn.request);
  using _notices = open.thread.agent.workspace.onNotice((notice) =>
    run.channel.emit({ type: "runtime_notice", ...notice }),
  );
  await recordFiles(services, run, open);
  run.signal.throwIfAborted();
  const result = await work(open);
  await run.steering.close();
  return result;
}

/** Where no tool can be held back, the files are recorded before the agent hears of the turn. */
async function recordFiles({ tracker }: PerformServices, run: TurnRun, { driver }: OpenThread): Promise<void> {
  const { toolGate } = driver.caps;
  const watcher = tracker.watcher({ turnId: run.turn.id });
  // A command may act without asking a model, and a CLI that has its own sign-in can ask one past the broker.
  if (!toolGate || run.turn.request.command || run.scope.credential?.exposure)
    await abortable(watcher.beforeTool(), run.signal);
  else if (toolGate === "driver") watcher.onRequest();
}

async function prompt(services: PerformServices, run: TurnRun, open: OpenThread): Promise<PromptResult> {
  const { store } = services;
  const { driver, thread } = open;
  const { request } = run.turn;
  if (request.freshSession) open.forgetState();
  const notices = thread.tools ? await abortable(thread.tools.check(), run.signal) : [];
  for (const notice of notices) run.channel.emit({ type: "runtime_notice", ...notice });
  const attached = await stageAttachments(thread.agent, run.turn);

  const attempt = async (): Promise<PromptResult> => {
    const isNewSession = Object.keys(thread.state).length === 0 && run.scope.thread.lastEventId > 0;
    const history =
      isNewSession && !request.freshSession ? await retellHistory(earlierTurns(store, thread.id)) : undefined;
    const context = [history, request.context, attached].filter(Boolean).join("\n\n") || undefined;
    return driver.prompt({ ...promptInput(services, run, thread), context });
  };

  try {
    return await attempt();
  } catch (error) {
    const onHistoryLost = request.onHistoryLost ?? run.scope.agent.config.onHistoryLost;
    if (!hasCode(error, "history_lost") || onHistoryLost === "fail" || run.signal.aborted) throw error;
    const message = "The runtime's own record of this thread is gone. It goes on from the stored transcript.";
    run.channel.emit({ type: "runtime_notice", code: "native_history_lost", message, args: { cause: error.message } });
    open.forgetState();
    return attempt();
  }
}

/** Compaction is silent: its summary is for the model, and is no message of the conversation. */
function compact({ registry }: PerformServices, run: TurnRun, { driver, thread }: OpenThread): Promise<TurnResult> {
  if (Object.keys(thread.state).length === 0)
    throw new Failure("thread_unavailable", "The thread has nothing to compact yet.");
  const emit: TurnInput["emit"] = (event) => {
    if (event.type === "usage_update" || event.type.startsWith("runtime_")) run.channel.emit(event);
  };
  const { hasBudget, unpriced } = run;
  return registry
    .require(driver.runtime, "compaction")
    .compact({ ...run.channel, emit, turnId: run.turn.id, thread, signal: run.signal, hasBudget, unpriced });
}

function promptInput({ tracker }: PerformServices, run: TurnRun, thread: OpenThread["thread"]): PromptInput {
  const { id: turnId, request } = run.turn;
  const { prompt = "", context, command, images = [], outputSchema } = request;
  const imagesAsFiles = request.imageFallback ? () => stageImages(thread.agent, run.turn) : undefined;
  const { channel, signal, steering, hasBudget, unpriced } = run;
  return {
    ...channel,
    turnId,
    thread,
    signal,
    steering,
    hasBudget,
    unpriced,
    beforeTool: () => abortable(tracker.watcher({ turnId }).beforeTool(), signal),
    prompt,
    context,
    command,
    images,
    imagesAsFiles,
    outputSchema,
  };
}

function conclude(run: TurnRun, result: TurnResult): TurnResult {
  const answer = (): string => finalText(run.stream.transcript.messages());
  if (result.text && run.turn.kind !== "compaction" && !answer())
    run.channel.emit({ type: "text_delta", delta: result.text });
  const { outputSchema } = run.turn.request;
  if (!outputSchema || result.stopReason === "interrupted") return { ...result, output: undefined };
  return { ...result, output: compileOutputSchema(outputSchema).parse({ text: answer(), output: result.output }) };
}

/** Newest first, back to the last turn that ran on a fresh session. */
async function* earlierTurns(db: Queries, threadId: string): AsyncGenerator<Message[]> {
  let below = Number.MAX_SAFE_INTEGER;
  while (true) {
    const turn = await db.turns.first({ threadId, endEventId: { below } }, { by: "endEventId", order: "desc" });
    if (!turn?.endEventId) return;
    yield transcriptOf(await db.events.ofTurn(turn));
    if (turn.request.freshSession && turn.forkPoint) return;
    below = turn.endEventId;
  }
}
