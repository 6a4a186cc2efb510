/** The first thread's last turn, which every run has and completes. */
function lastTurn({ threads: [{ events }], lastTurns }) {
  const own = events.filter(({ turnId }) => turnId === lastTurns[0]);
  return { events, start: own[0], end: own.at(-1), delta: own.find(({ type }) => type === "text_delta") };
}

const lose = (name) => (run) => lastTurn(run).events.splice(lastTurn(run).events.indexOf(lastTurn(run)[name]), 1);
const double = (name) => (run) =>
  lastTurn(run).events.splice(lastTurn(run).events.indexOf(lastTurn(run)[name]), 0, lastTurn(run)[name]);
const approval = { id: "dec_x", status: "approved", input: { command: "echo call-99999" } };

/** For each invariant, ways to falsify a real run's evidence as a fault would. The check must notice every one. */
export const TAMPERINGS = {
  "every accepted turn has ended exactly once": [
    lose("end"),
    double("end"),
    (run) => run.inputs.push({ text: "say-99999!", turnId: "trn_forgotten" }),
  ],
  "every turn keeps to the event grammar": [lose("start"), lose("delta"), double("delta")],
  "subscribers were shown exactly what is stored": [
    lose("delta"),
    (run) => run.threads[0].seen.pop(),
    (run) => run.threads[0].seen.push(run.threads[0].seen[0]),
    ({ threads: [{ seen, events }] }) => [seen.shift(), events.shift()],
  ],
  "each accepted input has one fate, and a refused one has none": [
    lose("start"),
    double("start"),
    (run) => delete run.inputs.find(({ turnId }) => turnId).turnId,
  ],
  "the model heard the inputs of completed turns, and none twice": [
    (run) => run.heard.delete(lastTurn(run).start.prompt),
    (run) => run.heard.set(lastTurn(run).start.prompt, 2),
  ],
  "nothing was approved or run that nobody approved": [
    (run) => run.decisions.push(approval),
    (run) => run.ran.push("call-99999"),
    (run) => {
      run.decisions.push(approval);
      run.answers.push({ decisionId: approval.id, approve: true });
      run.ran.push("call-99999", "call-99999");
    },
  ],
  "an acknowledged answer stands, and no card is left open": [
    (run) => run.decisions.push({ ...approval, status: "pending" }),
    (run) => {
      run.decisions.push(approval);
      run.answers.push({ decisionId: approval.id, approve: false, isAcknowledged: true });
    },
  ],
  "every refusal names a cause that fits": [(run) => run.errors.push({ operation: "prompt", code: "internal" })],
  "every thread works afterwards": [
    (run) =>
      Object.assign(
        run.threads[0].turns.find(({ id }) => id === run.lastTurns[0]),
        { status: "failed" },
      ),
  ],
  "no process, mount or descriptor is left, and the service stops cleanly": [
    ...["processes", "descriptors", "mounts"].map((kind) => (run) => run.left[kind].push("one")),
    (run) => Object.assign(run, { exit: 1 }),
  ],
};
